// The upload form: a file can be dropped anywhere on its page, and a bar shows it being sent.
"use strict";

(() => {
  const picker = () => document.querySelector("#upload-form input[type=file]");
  const bar = () => document.getElementById("upload-bar");
  const carriesFile = (event) => picker() && event.dataTransfer.types.includes("Files");
  const highlight = (on) => picker()?.closest(".drop").classList.toggle("over", on);

  // Check the size before sending. A server that refuses a large body may cut the connection before its reason arrives.
  function checkSize() {
    const input = picker();
    const fault = input.files[0]?.size > Number(input.dataset.mostBytes) ? input.dataset.tooLarge : "";
    input.setCustomValidity(fault);
    importerPage.flash(fault);
  }

  document.addEventListener("change", (event) => event.target === picker() && checkSize());
  document.addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  document.addEventListener("dragover", (event) => {
    if (!carriesFile(event)) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("drop", (event) => {
    if (!carriesFile(event)) return;
    event.preventDefault();
    highlight(false);
    if (event.dataTransfer.files.length !== 1) return importerPage.flash(importerPage.say("Drop one file at a time."));
    picker().files = event.dataTransfer.files;
    checkSize();
  });

  // Send pasted text as a file, so that it is streamed and may be as large as a file.
  document.addEventListener("htmx:configRequest", (event) => {
    const text = event.target.id === "upload-form" && event.target.elements.pasted?.value;
    if (text && text.trim()) event.detail.formData.set("pasted", new File([text], "pasted.txt"));
  });

  document.addEventListener("htmx:beforeSend", (event) => {
    if (event.target.id !== "upload-form") return;
    Object.assign(bar(), { hidden: false, value: 0 });
    importerPage.announce(importerPage.say("Sending the file."));
    event.detail.xhr.upload.addEventListener("progress", ({ loaded, total }) => (bar().value = loaded / total));
    event.detail.xhr.addEventListener("loadend", () => bar() && (bar().hidden = true));
  });
})();
