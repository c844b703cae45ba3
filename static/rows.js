// The table of rows in Review is one tab stop, and the arrow keys move within it.
"use strict";

(() => {
  const STOPS = "#rows a.cell, #rows .row-action button";
  const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

  function setTabStop(chosen) {
    for (const stop of document.querySelectorAll(STOPS)) stop.tabIndex = stop === chosen ? 0 : -1;
  }

  importerPage.onShown((root) => {
    if (root?.id !== "importer-view") return;
    const candidates = [`:is(${STOPS}):focus`, "#rows [autofocus]", "#rows .wanted a.cell", "#rows .bad a.cell", STOPS];
    setTabStop(candidates.map((selector) => root.querySelector(selector)).find(Boolean));
  });

  document.addEventListener("focusin", (event) => event.target.matches(STOPS) && setTabStop(event.target));

  document.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    if (event.key === "ArrowUp" && event.target.id === "after-rows") document.querySelector('#rows [tabindex="0"]')?.focus();
    if (!step || event.altKey || event.metaKey || !event.target.matches(STOPS)) return;
    const cell = event.target.closest("td"), row = cell.parentElement;
    const next = row.parentElement.rows[row.sectionRowIndex + step[0]]?.cells[cell.cellIndex + step[1]];
    next?.querySelector(STOPS)?.focus();
    event.preventDefault();
  });
})();
