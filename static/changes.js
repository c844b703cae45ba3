// Saves each change in Review in the background, and updates the page in place from the server's response. Accept is a
// plain form. This script only disables it while a change is unsaved.
"use strict";

// editor.js replaces these. It loads later, and an event may come before it does.
const importerChanges = { isTyping: () => false, closeEditor: () => {} };

(() => {
  const POLL_MS = 500;
  const NO_ANSWER = importerPage.say("The server did not answer. Nothing is lost: check your connection, and try again.");
  const SIGNED_OUT = importerPage.say("Your sign-in has ended.");
  const byId = (id) => document.getElementById(id);
  const inReview = (page = document) => Boolean(page.getElementById("review-rows"));
  const make = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent }, more);

  // The changes that are not saved yet. Each has an `action`, its form's `values` and a `label`. A change to one cell,
  // row or option also has the `id` of its control, and `show`, which draws the change there. A change that could not
  // be saved has an `error`.
  let unsaved = [];
  let progress = null; // the progress element of the job that is checking the rows again

  // One request at a time, so that changes arrive in the order in which they were made.
  let lastRequest = Promise.resolve(), pointerIsUp = Promise.resolve();
  const enqueue = (task) => (lastRequest = lastRequest.then(task).catch(reportError));

  async function request(url, body) {
    let response, page;
    try {
      const headers = { "HX-Request": "true", "HX-Current-URL": location.href };
      response = await fetch(url, { method: body ? "POST" : "GET", body, headers });
      page = new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      return { error: NO_ANSWER };
    }
    const status = page.querySelector("[data-upload-status]")?.dataset.uploadStatus;
    if (status) return { page, status, url: response.url, refusal: page.getElementById("refusal")?.textContent };
    // A host may redirect to its own sign-in page. A 400 is a form from before the latest sign-in.
    const signIn = response.headers.get("HX-Redirect") ?? (response.ok && response.url);
    if (signIn || response.status === 400) return { error: SIGNED_OUT, signIn };
    return { error: page.querySelector(".flash p")?.textContent ?? NO_ANSWER };
  }

  // A change to a large file is checked by a job. Review stays on screen meanwhile, so typing can go on.
  async function whenChecked(answer, url = answer.url) {
    while (answer.status === "staging") {
      progress = answer.page.querySelector("#importer-live > div");
      showUnsaved();
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      answer = await request(url);
    }
    progress = null;
    return answer;
  }

  // Adds the page's tab and search to `path`, and asks for exactly the rows that are on screen.
  function withSameRows(path) {
    const here = new URL(byId("review-rows")?.dataset.address ?? location.href, location.href);
    here.searchParams.set("rows", [...document.querySelectorAll("#rows tbody tr")].map((row) => row.id.replace("line-", "")));
    return new URL(path ?? here, here).pathname + here.search;
  }

  async function send(change) {
    // A later change to a cell replaces one that failed, and starts from the same stored text.
    const failed = unsaved.find((other) => other.error && other.id && other.id === change.id);
    if (failed?.values.has("was") && failed.text === change.values.get("was")) change.values.set("was", failed.values.get("was"));
    unsaved = unsaved.filter((other) => other !== failed);

    const { csrf_token, seen } = byId("accept-form")?.elements ?? {};
    for (const input of seen ? [csrf_token, seen] : []) change.values.set(input.name, input.value);
    let answer = await request(change.keepsRows ? withSameRows(change.action) : change.action, change.values);
    if (answer.refusal && answer.status === "staging") { // somebody else's change is being checked
      await whenChecked(answer, withSameRows());
      return send(change);
    }
    const { error, signIn, refusal, page } = answer;
    if (error || (refusal && (change.text !== undefined || !inReview(page)))) {
      Object.assign(change, { error: error ?? refusal, signIn, wasRefused: Boolean(refusal) });
      if (refusal && inReview(page)) { // saving again then overrules the change that the refusal reported
        change.values.set("was", page.getElementById("review-rows").dataset.refusedCellText ?? "");
        change.values.set("revision", page.getElementById("accept-form").elements.revision.value);
      }
    } else {
      change.isDone = true;
      answer = await whenChecked(answer);
    }
    if (!error) await show(answer);
    if (change.isDone) unsaved = unsaved.filter((other) => other !== change);
    if (change.isDone && refusal) importerPage.flash(refusal);
    showUnsaved();
  }

  importerChanges.save = (change) => {
    unsaved.push(change);
    showUnsaved();
    enqueue(() => send(change));
  };

  // Draws a response, and returns whether it could draw the rows that were asked for.
  async function show(answer) {
    await pointerIsUp; // redrawing between press and release would lose the click
    // The rows never change while the focus is among them, so the same keys reach the same cells at any latency.
    const rowsInUse = document.activeElement.closest("#rows td") || byId("cell-editor");
    const numbers = (page) => [...page.querySelectorAll("#rows tbody tr")].map((row) => row.id).join();
    const keepsRows = rowsInUse && answer.page && inReview(answer.page) && numbers(answer.page) !== numbers(document);
    if (keepsRows) {
      answer = await whenChecked(await request(withSameRows()));
      await pointerIsUp;
    }
    if (answer.error) importerPage.flash(answer.error);
    else draw(answer.page);
    return !answer.error && !keepsRows;
  }

  function draw(page) {
    const view = byId("importer-view"), next = page.getElementById("importer-view");
    const editor = byId("cell-editor"), editedCell = editor && page.getElementById(editor.previousElementSibling.id);
    if (editedCell) {
      editedCell.hidden = true;
      editedCell.after(editor.cloneNode()); // holds the place of the open editor, which is left as it is
    } else importerChanges.closeEditor();
    if (!inReview(page)) return htmx.swap(view, next.outerHTML, { swapStyle: "outerHTML" });

    page.getElementById("refusal")?.remove(); // it is shown elsewhere, where the next response cannot remove it
    const focused = document.activeElement, rows = byId("rows"), rowsTop = rows?.getBoundingClientRect().top;
    const callbacks = {
      beforeNodeMorphed: (old, fresh) => old !== editor && !hasUnsentInput(old, fresh),
      beforeAttributeUpdated: (name, element, how) => !(name === "open" && how === "remove"),
    };
    // Chromium's tab crashes if a datalist is moved while an input uses it, so the editor lets go of its list meanwhile.
    const box = editor?.querySelector("[list]"), list = box?.getAttribute("list");
    box?.removeAttribute("list");
    Idiomorph.morph(view, next, { callbacks });
    box?.setAttribute("list", list);
    if (focused.closest("#rows") && rows.isConnected) scrollBy(0, rows.getBoundingClientRect().top - rowsTop);
    if (!focused.isConnected) (view.querySelector("[autofocus]") ?? view.querySelector("h1")).focus();
    showUnsaved();
    htmx.trigger(view, "htmx:afterSettle");
  }

  // Tells whether an input holds something that is not sent yet, such as a search or a group's new value.
  function hasUnsentInput(box, fresh) {
    if (!box.matches?.(":is(input, select, textarea)[id]") || box.closest("#option-boxes")) return false;
    if (box.type === "checkbox") return box.checked !== box.defaultChecked;
    const drawn = box.options ? (box.querySelector("[selected]") ?? box.options[0]).value : box.defaultValue;
    return box.value !== drawn && box.value !== fresh.value;
  }

  function showUnsaved() {
    for (const change of unsaved) if (!change.isDone && !change.wasRefused && byId(change.id)) change.show(byId(change.id));
    const mustWait = Boolean(unsaved.length || progress) || importerChanges.isTyping();
    for (const button of document.querySelectorAll("#accepting button:not([data-blocked])")) button.disabled = mustWait;

    const notice = byId("importer-unsent"), failed = unsaved.filter((change) => change.error);
    const content = make("div", "");
    if (failed.length) content.append(...failureNotice(failed));
    else if (progress) content.append(progress.cloneNode(true));
    notice.hidden = !content.firstChild;
    notice.role = failed.length ? "alert" : "group";
    if (notice.innerHTML !== content.innerHTML) notice.replaceChildren(...content.childNodes);
  }
  importerChanges.showUnsaved = showUnsaved;

  function failureNotice(failed) {
    const list = make("ul", ""), actions = make("div", "", { className: "actions" });
    const button = (text, onclick) => make("button", text, { className: "button small", type: "button", onclick });
    const signIn = failed.findLast((change) => change.signIn)?.signIn;
    list.append(...failed.map((change) => make("li", change.label)));
    if (signIn) actions.append(make("a", importerPage.say("Sign in, in a new tab"), { className: "button small", href: signIn, target: "_blank" }));
    if (inReview()) actions.append(button(importerPage.say("Save them now"), saveFailedAgain));
    actions.append(button(importerPage.say("Forget them"), forgetFailed));
    const reasons = [...new Set(failed.map((change) => change.error))].map((reason) => make("p", reason));
    return [make("strong", importerPage.say("These changes are not saved yet:")), list, ...reasons, actions];
  }

  const redraw = () => enqueue(async () => show(await whenChecked(await request(withSameRows()))));

  function saveFailedAgain() {
    importerPage.flash("");
    enqueue(async () => {
      const answer = await whenChecked(await request(withSameRows())); // for the token of a new sign-in
      if (!answer.error) await show(answer);
      for (const change of unsaved.filter((change) => change.error)) {
        change.error = change.wasRefused = null;
        await send(change);
      }
    });
  }

  function forgetFailed() {
    unsaved = unsaved.filter((change) => !change.error);
    showUnsaved();
    if (inReview()) redraw();
  }

  function visit(url) {
    importerPage.flash("");
    enqueue(async () => {
      const answer = await whenChecked(await request(url));
      if (answer.signIn && !unsaved.length) return location.assign(answer.signIn);
      const isShown = await show(answer);
      showUnsaved();
      if (!isShown) return;
      if (url !== location.href) {
        history.replaceState({ htmx: true }, ""); // so that htmx loads this page again on Back
        history.pushState({ htmx: true }, "", url);
      }
      byId("rows")?.scrollTo({ top: 0 });
      byId(new URL(url).hash.slice(1))?.scrollIntoView();
    });
  }

  // In Review, this script takes the place of htmx for the links and forms that are marked to stay on the page.
  const isOurs = (element) => inReview() && element?.closest(".importer") && !element.closest("#cell-editor, #importer-unsent");
  const staysOnPage = (element) => element.closest("#importer-view [hx-boost]")?.getAttribute("hx-boost") === "true" && !element.closest("#accepting");

  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href]:not(.cell, [href^="#"])');
    if (!isOurs(link) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.stopPropagation();
    importerChanges.closeEditor();
    if (staysOnPage(link)) visit(link.href);
    else if (unsaved.some((change) => !change.isDone)) enqueue(() => location.assign(link.href));
    else return;
    event.preventDefault();
  }, true);

  document.addEventListener("submit", (event) => {
    const form = event.target, button = event.submitter;
    if (!isOurs(form)) return;
    event.stopPropagation();
    if (!staysOnPage(form)) return;
    event.preventDefault();
    const action = new URL(form.getAttribute("action"), location.href), values = new FormData(form, button);
    if (form.method === "get") return visit(Object.assign(action, { search: new URLSearchParams(values) }).href);
    importerPage.flash("");
    if (form.id === "row-form") {
      const name = button.name === "leave_out" ? "bring_back" : "leave_out"; // what the next press does
      const show = (shown) => Object.assign(shown, { name }).classList.add("unsaved");
      return importerChanges.save({ action, values, label: button.textContent, id: button.id, show, keepsRows: true });
    }
    if (unsaved.some((change) => change.button === button && !change.error)) return;
    const cause = byId(button.getAttribute("aria-describedby"))?.textContent.trim();
    const label = [button.textContent, values.get("text"), cause && `(${cause})`].filter(Boolean).join(" ");
    button.classList.add("unsaved");
    importerChanges.save({ action, values, label, button });
  }, true);

  // Send an option alone, so that it changes no other option. See `changed_options` in web/pages/review.py.
  document.addEventListener("change", ({ target: box }) => {
    if (!box.closest(".importer #option-boxes")) return;
    const { checked, name, value } = box, values = new FormData();
    values.set("revision", box.form.elements.revision.value);
    if (box.type === "checkbox") values.set("blanks", "1");
    values.set(checked ? name : "shown", checked ? value : `${name}=${value}`);
    const label = `${box.closest("fieldset").querySelector("legend").textContent}: ${box.labels[0].textContent.trim()}`;
    // A radio button overrules the others of its name, so it also replaces a failed change to one of them.
    if (box.type === "radio") unsaved = unsaved.filter((change) => !(change.error && change.values.has(name)));
    importerPage.flash("");
    importerChanges.save({ action: byId("option-boxes").dataset.action, values, label, id: box.id, show: (shown) => (shown.checked = checked) });
  });

  // After a refused form, the browser's address is the form's action. Replace it, or a reload would send the form
  // again.
  importerPage.onShown(() => {
    const here = inReview() && new URL(byId("review-rows").dataset.address, location.href);
    if (here && here.pathname !== location.pathname) history.replaceState(history.state, "", here);
  });

  addEventListener("beforeunload", (event) => {
    if (unsaved.some((change) => !change.isDone) || importerChanges.isTyping()) event.preventDefault();
  });

  addEventListener("pointerdown", () => {
    pointerIsUp = new Promise((resolve) => {
      const released = new AbortController();
      for (const name of ["pointerup", "pointercancel", "contextmenu", "keydown", "change"]) {
        addEventListener(name, () => (released.abort(), setTimeout(resolve)), { signal: released.signal });
      }
    });
  });

  // Ignore the second click of a double click, and a held Enter. They would land on whatever has replaced the first
  // target.
  let pressedControl = true; // the first click may have been on the previous page
  function ignoreRepeat(event) {
    if (!event.target.closest?.(".importer")) return;
    if (!(event.repeat ? event.key === "Enter" && event.target.matches("a, button, input") : event.detail > 1 && pressedControl)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  for (const name of ["mousedown", "click", "keydown"]) addEventListener(name, ignoreRepeat, true);
  addEventListener("click", (event) => (pressedControl = Boolean(event.target.closest("#importer-view :is(a.cell, button, .decide .actions)"))), true);
})();
