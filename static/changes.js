// Review sends what a person does in order, one request at a time, and drops none of it.
// It draws the last answer only when their hands are at rest, so nothing moves under a click or a keystroke.
"use strict";

const importerChanges = { isTyping: () => false }; // the cell editor answers that

(() => {
  const DOUBLE_CLICK_MS = 500;
  const NEW_FIGURES = importerPage.say("Your change is saved, and it alters what will be imported. Look again, then press the button.");
  const byId = (id) => document.getElementById(id);
  const main = () => byId("importer-main");
  const inReview = (root = document) => Boolean(root.getElementById("accepting"));

  let waiting = [], sending = null, halted = false;
  let answer = null; // the latest, while it is not yet drawn
  let known = null; // of the latest Review that came: what it has seen, and what it says Accept will do
  let pointerDown = false, clickedAt = -Infinity, timer = null;

  function factsOf(page) {
    const { seen, revision } = page.getElementById("accept-form").elements;
    return { seen: seen.value, revision: revision.value, plan: page.getElementById("accepting").textContent };
  }

  function withSeen(address) {
    const url = new URL(address, location.href), own = url.searchParams.get("seen");
    if (own !== null) url.searchParams.set("seen", Math.max(own, known.seen));
    return url.href;
  }

  // A job that has a `label` is a change, and is kept until the server has it. The others can be asked for again.
  function add(job) {
    const last = waiting.at(-1) ?? sending;
    if (job.button && job.button === last?.button) return;
    job.button?.classList.add("unsaved");
    waiting.push({ ...job, focused: document.activeElement });
    halted = false;
    proceed();
  }

  importerChanges.submit = (form, button, label) => {
    const values = new FormData(form, button);
    if (form.method === "get") return add({ url: `${form.getAttribute("action")}?${new URLSearchParams(values)}` });
    const plan = form.id === "accept-form" ? factsOf(document).plan : null;
    add({ url: form.getAttribute("action"), values, button, label, plan });
  };

  function labelOf(form, button) {
    if (!button || form.closest("#accepting")) return null;
    const cause = byId(button.getAttribute("aria-describedby"))?.textContent.trim();
    return [button.textContent, form.elements.text?.value, cause && `(${cause})`].filter(Boolean).join(" ");
  }

  async function send(job) {
    for (const name of job.values ? ["seen", "revision"] : []) job.values.set(name, known[name]);
    const options = { source: main(), target: "#importer-view", values: job.values };
    sending = job;
    await htmx.ajax(job.values ? "POST" : "GET", withSeen(job.url), options).catch(() => {}); // importer.js tells of it
    sending = null;
    const page = new DOMParser().parseFromString(job.xhr?.responseText ?? "", "text/html");
    const came = Boolean(page.getElementById("importer-view")), refused = !came || job.xhr.status >= 400;
    if (came) answer = { job, refused, isReview: inReview(page) };
    // A refusal counts as seen only once it is drawn.
    if (!refused && inReview(page)) known = factsOf(page);
    if (refused) {
      // Review shows a refused change with what was typed. On any other page, only we still have that.
      waiting = [...(inReview(page) ? [] : [job]), ...waiting].filter((each) => each.label);
      halted = true;
      if (!job.label) job.button?.classList.remove("unsaved");
    }
    proceed();
  }

  function proceed() {
    clearTimeout(timer);
    if (sending) return;
    const mayGoOn = !halted && (answer ? answer.isReview && !answer.refused : inReview());
    if (waiting.length && mayGoOn) return start(waiting.shift());
    const rest = clickedAt + DOUBLE_CLICK_MS - performance.now();
    if (answer && rest > 0) timer = setTimeout(proceed, rest);
    else if (answer && !pointerDown && !importerChanges.isTyping()) draw();
    showUnsent();
  }

  function start(job) {
    if (job.plan && job.plan !== known.plan) answer.warning = NEW_FIGURES;
    else if (job.leaves) location.assign(withSeen(job.url));
    else return send(job);
    proceed();
  }

  function isDirty(box) {
    if (box.options) return box.selectedIndex !== Math.max(0, [...box.options].findIndex((each) => each.defaultSelected));
    return box.checked !== box.defaultChecked || (!box.matches("[type=radio], [type=checkbox]") && box.value !== box.defaultValue);
  }

  function draw() {
    const { job, refused, warning } = answer, view = byId("importer-view"), focused = document.activeElement;
    const typed = [...view.querySelectorAll("input[id], select[id]")].filter(isDirty);
    const rowsTop = byId("rows")?.getBoundingClientRect().top, fragment = new URL(job.url, location.href).hash;
    const caret = [focused.selectionStart, focused.selectionEnd];
    answer = null;
    importerPage.remember(view);
    if (!job.values && job.xhr.responseURL !== location.href) {
      history.replaceState({ htmx: true }, ""); // so that htmx loads this page again on Back
      history.pushState({ htmx: true }, "", job.xhr.responseURL);
    }
    htmx.swap(view, job.xhr.responseText, { swapStyle: "outerHTML" }, { select: "#importer-view" });
    for (const box of typed) Object.assign(byId(box.id) ?? {}, box.matches("[type=radio], [type=checkbox]") ? { checked: box.checked } : { value: box.value });
    if (job.xhr.responseURL.includes("changed=") && byId("rows")) scrollBy(0, byId("rows").getBoundingClientRect().top - rowsTop);
    // The server says where the focus goes next, unless the person has already moved it.
    if (!refused && (focused !== job.focused || focused.matches("input"))) byId(focused.id)?.focus({ preventScroll: true });
    if (caret[0] != null && document.activeElement.id === focused.id) document.activeElement.setSelectionRange(...caret);
    if (fragment && !refused) {
      byId("rows")?.focus({ preventScroll: true });
      byId(fragment.slice(1))?.scrollIntoView();
    }
    if (warning) importerPage.flash(warning);
  }

  function showUnsent() {
    const notice = byId("importer-unsent"), changes = waiting.filter((job) => job.label);
    const make = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent }, more);
    const button = (text, onclick) => make("button", text, { className: "button small", type: "button", onclick });
    const hidden = !changes.length || (!halted && inReview());
    if (hidden && notice.hidden) return;
    notice.hidden = hidden;
    const list = make("ul", ""), actions = make("div", "", { className: "actions" });
    list.append(...changes.map((job) => make("li", job.label)));
    if (inReview()) actions.append(button(importerPage.say("Save them now"), () => ((halted = false), proceed())));
    actions.append(button(importerPage.say("Forget them"), () => ((waiting = []), location.reload())));
    notice.replaceChildren(...(hidden ? [] : [make("p", importerPage.say("These changes are not saved yet:")), list, actions]));
  }

  importerChanges.proceed = proceed;

  importerPage.onShown((root) => {
    if (root?.id !== "importer-view") return;
    if (inReview()) known = factsOf(document);
    if (inReview() && withSeen(location.href) !== location.href) history.replaceState(history.state, "", withSeen(location.href));
    if (waiting.length) setTimeout(proceed);
  });

  document.addEventListener("htmx:confirm", (event) => {
    const { elt, path, triggeringEvent } = event.detail;
    if (!inReview() || !byId("importer-view").contains(elt)) return;
    event.preventDefault();
    if (elt.matches("form")) importerChanges.submit(elt, triggeringEvent.submitter, labelOf(elt, triggeringEvent.submitter));
    else add({ url: path });
  });
  document.addEventListener("htmx:beforeSend", ({ detail }) => detail.elt === main() && (sending.xhr = detail.xhr));
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.requestConfig.elt === main() && detail.target.id === "importer-view") detail.shouldSwap = false;
  });

  // A link to another page waits for the changes before it.
  document.addEventListener("click", (event) => {
    const link = event.target.closest('.importer a[href]:not([href^="#"])');
    const isPlain = !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey);
    if (!link || !isPlain || !inReview() || halted || !(sending || answer)) return;
    event.preventDefault();
    add({ url: link.href, leaves: true });
  });
  addEventListener("beforeunload", (event) => {
    if ([sending, ...waiting].some((job) => job?.label && !job.xhr?.getResponseHeader("HX-Redirect")) || importerChanges.isTyping()) event.preventDefault();
  });

  // The second half of a double click, or of a held key, would land on whatever has taken the first's place.
  let pressedControl = false;
  function ignoreRepeat(event) {
    if (!(event.repeat ? event.key === "Enter" && event.target.matches(".importer :is(a, button, input)") : event.detail > 1 && pressedControl)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  for (const name of ["mousedown", "click", "keydown"]) addEventListener(name, ignoreRepeat, true);
  addEventListener("click", (event) => {
    pressedControl = Boolean(event.target.closest("#importer-view :is(a.cell, button)"));
    if (event.detail && event.target.closest("#importer-view button")) clickedAt = performance.now();
  }, true);
  addEventListener("pointerdown", () => (pointerDown = true));
  for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
    addEventListener(name, () => setTimeout(() => {
      pointerDown = false;
      if (answer) proceed();
    }));
  }
})();
