// The upload form: a file can be dropped anywhere on its page, and a bar shows it being sent.
"use strict";

(() => {
  const picker = () => document.querySelector("#upload-form input[type=file]");
  const bar = () => document.getElementById("upload-bar");
  const carriesFile = (event) => picker() && event.dataTransfer.types.includes("Files");
  const light = (on) => picker()?.closest(".drop").classList.toggle("over", on);

  // A server that refuses a large body may cut the connection, and its reason never arrives.
  function checkSize() {
    const input = picker();
    const fault = input.files[0]?.size > Number(input.dataset.mostBytes) ? input.dataset.tooLarge : "";
    input.setCustomValidity(fault);
    importerPage.flash(fault);
  }

  document.addEventListener("change", (event) => event.target === picker() && checkSize());
  document.addEventListener("dragleave", (event) => event.relatedTarget || light(false));
  document.addEventListener("dragover", (event) => {
    if (!carriesFile(event)) return;
    event.preventDefault();
    light(true);
  });
  document.addEventListener("drop", (event) => {
    if (!carriesFile(event)) return;
    event.preventDefault();
    light(false);
    if (event.dataTransfer.files.length !== 1) return importerPage.flash(importerPage.say("Drop one file at a time."));
    picker().files = event.dataTransfer.files;
    checkSize();
  });

  // As a file, pasted text is streamed, and may be as large as one.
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
