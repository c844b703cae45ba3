// Previews each change on the Columns page. A late preview must not undo a newer change, or a press of Continue.
"use strict";

(() => {
  let changedSinceSent = false, confirming = false;
  const on = (name, handle) => document.addEventListener(name, (event) => event.target.closest?.("#columns") && handle(event));

  const storageKey = (form) => `importer:${form.getAttribute("action")}:${form.elements.revision.value}`;

  on("input", (event) => {
    changedSinceSent = true;
    const choices = new URLSearchParams(new FormData(event.target.form));
    choices.delete("csrf_token");
    sessionStorage.setItem(storageKey(event.target.form), choices);
  });

  // A click anywhere in a row chooses it as the header. Without JavaScript, only its radio button does.
  on("click", (event) => {
    if (String(getSelection()) === "") event.target.closest(".first-rows td")?.parentElement.querySelector("input")?.click();
  });

  // Nothing is stored until Continue, so a reload asks for the last preview again.
  document.addEventListener("DOMContentLoaded", () => {
    const form = document.querySelector(".importer #columns");
    const saved = form && sessionStorage.getItem(storageKey(form));
    if (!saved || performance.getEntriesByType("navigation")[0]?.type !== "reload") return;
    const choices = new URLSearchParams(saved), view = "#importer-view";
    const values = Object.fromEntries([...choices.keys()].map((name) => [name, choices.getAll(name)]));
    values.csrf_token = form.elements.csrf_token.value;
    form.inert = true;
    htmx.ajax("POST", form.getAttribute("action"), { source: view, target: view, select: view, swap: "outerHTML", values })
      .finally(() => (form.inert = false));
  });

  on("htmx:confirm", (event) => {
    if (confirming) event.preventDefault();
  });
  on("htmx:beforeSend", (event) => {
    changedSinceSent = false;
    confirming = event.detail.requestConfig.triggeringEvent.submitter?.name === "confirm";
    event.detail.xhr.addEventListener("loadend", () => (confirming = false));
  });
  document.addEventListener("htmx:beforeSwap", (event) => {
    if (event.detail.requestConfig.elt.id !== "columns" || confirming) return;
    if (changedSinceSent) event.detail.shouldSwap = false;
    else holdInPlace(document.activeElement);
  });

  // Questions come and go at the top of the page. The control in use must not move, and its problem must be in view.
  function holdInPlace(control) {
    const top = control.getBoundingClientRect().top;
    document.addEventListener("htmx:afterSettle", () => {
      const now = document.getElementById(control.id);
      if (!now?.closest("#columns")) return;
      scrollBy(0, now.getBoundingClientRect().top - top);
      now.closest("#shaping fieldset")?.querySelector(".problem")?.scrollIntoView({ block: "nearest" });
    }, { once: true });
  }
})();
