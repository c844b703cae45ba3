// Edits a cell of Review. The editor opens, closes and moves on without waiting for the server, and leaving it saves.
"use strict";

(() => {
  const LONGEST_LINE = 160;
  const openEditor = () => document.querySelector("#rows #cell-editor");
  const lines = (text) => text.replace(/\r\n?/g, "\n");
  const isChanged = (form) => lines(form.elements.text.value) !== lines(form.elements.was.value);

  importerChanges.isTyping = () => Boolean(openEditor()) && isChanged(openEditor());
  importerChanges.closeEditor = () => openEditor() && close({ save: true });

  // `how` is "select" to select the text, "append" to put the caret after it, or "replace" to start with none.
  function open(cell, how) {
    const form = document.getElementById("blank-editor").content.firstElementChild.cloneNode(true);
    const [, number, column] = cell.id.split("-"), was = cell.dataset.text, text = how === "replace" ? "" : was;
    const heading = cell.closest("table").tHead.rows[0].cells[cell.parentElement.cellIndex];
    form.querySelector(/[\r\n]/.test(text) || text.length > LONGEST_LINE ? "input[name=text]" : "textarea").remove();
    if (cell.dataset.original === undefined) form.elements.restore.remove();
    for (const [name, value] of Object.entries({ number, column, was, text })) form.elements[name].value = value;
    const box = form.elements.text;
    box.setAttribute("aria-label", importerPage.say("Row {number}, {column}", { number: cell.closest("tr").cells[0].textContent, column: heading.dataset.title }));
    if (box.matches("input")) box.setAttribute("list", `options-${column}`);
    cell.after(form);
    cell.hidden = true;
    box.focus();
    if (how === "select" && box.matches("input")) box.select();
    importerChanges.showUnsaved();
  }

  function close({ save, button, focus }) {
    const form = openEditor(), cell = form.previousElementSibling, restores = button?.name === "restore";
    const values = new FormData(form, restores ? button : null);
    const text = restores ? cell.dataset.original : form.elements.text.value;
    const label = `${form.elements.text.getAttribute("aria-label")}: ${text}`;
    const mustSave = restores || (save && isChanged(form));
    cell.hidden = false;
    form.removeAttribute("id"); // so that the focusin handler does not close it a second time
    if (focus) (focus === "next" ? cellAfter(cell) : cell).focus();
    form.remove();
    if (!mustSave) return importerChanges.showUnsaved();
    const show = (shown) => {
      shown.dataset.original ??= shown.dataset.text;
      if (text === shown.dataset.original) delete shown.dataset.original;
      if (shown.textContent !== text) shown.textContent = text;
      shown.dataset.text = text;
      shown.classList.add("unsaved");
    };
    importerChanges.save({ action: form.getAttribute("action"), values, label, id: cell.id, text, show, keepsRows: true });
  }

  // The cells that Enter visits are fixed when the rows are listed, so that they do not depend on which responses have
  // arrived.
  let cellsToMend = null, hasNextPage = false;

  importerPage.onShown((root) => {
    const rows = root?.id === "importer-view" && root.querySelector("#rows");
    if (!rows || "pinned" in rows.dataset) return;
    cellsToMend = rows.dataset.tab === "invalid" ? [...rows.querySelectorAll(".bad > a.cell")].map((cell) => cell.id) : null;
    hasNextPage = "hasNext" in rows.dataset;
  });

  // Returns the cell that Enter moves to: the next bad cell on the Invalid tab, and elsewhere the cell below.
  function cellAfter(cell) {
    const cells = [...document.querySelectorAll("#rows a.cell")], column = cell.parentElement.cellIndex;
    const isNext = (later) => (cellsToMend ? cellsToMend.includes(later.id) : later.parentElement.cellIndex === column);
    // What is typed past the end of a page belongs to the next one, and must not overwrite this cell.
    return cells.slice(cells.indexOf(cell) + 1).find(isNext) ?? (hasNextPage ? document.getElementById("after-rows") : cell);
  }

  // A drag that selects the editor's text may end outside the editor, and must not close it.
  let pressedWithin = false, byPointer = false;
  document.addEventListener("mousedown", (event) => {
    byPointer = true;
    pressedWithin = Boolean(openEditor()?.contains(event.target));
  });

  // Close on the click and not on the press. Closing makes the row shorter, so the release would miss its target.
  document.addEventListener("click", (event) => {
    const form = openEditor(), cell = event.target.closest("#rows a.cell"), cancels = event.target.closest("#rows [data-escape]");
    if (cancels) close({ focus: "same" });
    else if (form && !form.contains(event.target) && !pressedWithin) close({ save: true });
    if (cell) open(cell, "select");
    if (cell || cancels) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);

  document.addEventListener("submit", (event) => {
    if (event.target !== openEditor()) return;
    event.preventDefault();
    event.stopPropagation();
    close({ save: true, button: event.submitter, focus: event.submitter?.name === "restore" ? "same" : "next" });
  }, true);

  document.addEventListener("input", (event) => openEditor()?.contains(event.target) && importerChanges.showUnsaved());

  document.addEventListener("focusin", (event) => {
    const form = openEditor();
    if (!byPointer && form?.contains(event.relatedTarget) && !form.contains(event.target) && event.target.id !== "refusal") close({ save: true });
  });

  document.addEventListener("keydown", (event) => {
    byPointer = pressedWithin = false;
    if (event.key === "Escape" && !event.isComposing && openEditor()?.contains(event.target)) return close({ focus: "same" });
    if (!event.target.matches("#rows a.cell") || event.metaKey || (event.ctrlKey && !event.altKey)) return;
    const cell = event.target, clears = event.key === "Delete" || event.key === "Backspace";
    const isText = event.key?.length === 1 && event.key !== " ";
    if (!(isText || clears || event.key === "F2")) return;
    importerChanges.closeEditor();
    open(cell, event.key === "F2" ? "append" : "replace"); // a typed character goes on into the box
    if (clears) close({ save: true, focus: "same" });
    if (!isText) event.preventDefault();
  });

  // The server renders an open editor when the page's URL names a cell.
  document.addEventListener("DOMContentLoaded", () => openEditor() && importerChanges.showUnsaved());
})();
