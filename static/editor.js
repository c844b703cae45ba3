// A cell's editor opens at once, with no request, so that it has the very next keystroke. Leaving it saves.
"use strict";

(() => {
  const openEditor = () => document.querySelector("#rows .editor");
  const cellOf = (form) => form.parentElement.querySelector("a.cell");
  const lines = (text) => text.replace(/\r\n?/g, "\n");
  const LONGEST_LINE = 160;

  importerChanges.isTyping = () => Boolean(openEditor());

  function open(cell) {
    const form = document.getElementById("blank-editor").content.firstElementChild.cloneNode(true);
    const [, number, column] = cell.id.split("-"), { text } = cell.dataset;
    const heading = cell.closest("table").tHead.rows[0].cells[cell.parentElement.cellIndex];
    form.querySelector(/[\r\n]/.test(text) || text.length > LONGEST_LINE ? "input[name=text]" : "textarea").remove();
    if (!cell.parentElement.querySelector(".original") && !cell.matches(".unsaved")) form.elements.restore.remove();
    for (const [name, value] of Object.entries({ number, column, was: text, text })) form.elements[name].value = value;
    const box = form.elements.text;
    box.setAttribute("aria-label", importerPage.say("Row {number}, {column}", { number, column: heading.dataset.title }));
    if (box.matches("input")) box.setAttribute("list", `options-${column}`);
    cell.after(form);
    cell.hidden = true;
    box.focus();
    if (box.matches("input")) box.select();
  }

  function close(form, { save, button, refocus }) {
    const cell = cellOf(form), { text, was } = form.elements, restores = button?.name === "restore";
    cell.hidden = false;
    if (refocus) cell.focus();
    if (restores || (save && lines(text.value) !== lines(was.value))) {
      cell.classList.add("unsaved");
      if (!restores) cell.textContent = cell.dataset.text = text.value;
      importerChanges.submit(form, restores ? button : null, `${text.getAttribute("aria-label")}: ${restores ? button.textContent : text.value}`);
    }
    form.remove();
    setTimeout(importerChanges.proceed); // after the click that closed it, which may open another
  }

  // On the click and not on the press: the row gets shorter, and the release would miss its target.
  document.addEventListener("click", (event) => {
    const form = openEditor(), cell = event.target.closest("#rows a.cell"), cancels = event.target.closest("#rows [data-escape]");
    if (cancels) close(form, { refocus: true });
    else if (form && !form.contains(event.target) && !pressedWithin) close(form, { save: true });
    if (cell) open(cell);
    if (cell || cancels) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);

  // A drag that selects the text may end outside it.
  let pressedWithin = false, byPointer = false;
  document.addEventListener("mousedown", (event) => {
    byPointer = true;
    pressedWithin = Boolean(openEditor()?.contains(event.target));
  });

  document.addEventListener("submit", (event) => {
    if (event.target !== openEditor()) return;
    event.preventDefault();
    event.stopPropagation();
    close(event.target, { save: true, button: event.submitter, refocus: true });
  }, true);

  document.addEventListener("focusin", (event) => {
    const form = openEditor();
    if (!byPointer && form?.contains(event.relatedTarget) && !form.contains(event.target) && cellOf(form).hidden && event.target.id !== "refusal") close(form, { save: true });
  });

  document.addEventListener("keydown", (event) => {
    byPointer = pressedWithin = false;
    const isText = event.key?.length === 1 && event.key !== " " && !event.metaKey && (!event.ctrlKey || event.altKey);
    if (event.key === "Escape" && !event.isComposing && openEditor()?.contains(event.target)) close(openEditor(), { refocus: true });
    else if (isText && event.target.matches("#rows a.cell")) event.target.click();
  });

  // A refusal of the text is shown at the cell. Any other is at the top, and keeps the focus.
  importerPage.onShown((root) => {
    if (root?.id === "importer-view" && openEditor()?.querySelector(".problem")) openEditor().elements.text.focus();
  });
})();
