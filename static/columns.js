// The Columns page previews each change. A late preview must undo neither a newer change nor the confirming.
"use strict";

(() => {
  let changedSinceSent = false, confirming = false;
  const on = (name, handle) => document.addEventListener(name, (event) => event.target.closest?.("#columns") && handle(event));

  on("input", () => (changedSinceSent = true));
  on("htmx:confirm", (event) => {
    if (confirming) event.preventDefault();
  });
  on("htmx:beforeSend", (event) => {
    changedSinceSent = false;
    confirming = event.detail.requestConfig.triggeringEvent.submitter?.name === "confirm";
    event.detail.xhr.addEventListener("loadend", () => (confirming = false));
  });
  document.addEventListener("htmx:beforeSwap", (event) => {
    if (event.detail.requestConfig.elt.id === "columns" && changedSinceSent && !confirming) event.detail.shouldSwap = false;
  });
})();
