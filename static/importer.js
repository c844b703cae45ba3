// Adds what every page needs around htmx: translation, notices, local times, and state that survives a swap. Every page
// also works without these scripts.
"use strict";

const importerPage = {
  // Translates a sentence into the page's language. Pass a string literal: the catalogues and the server find it by
  // searching this source.
  say(english, params = {}) {
    const translated = JSON.parse(document.querySelector(".importer[data-sentences]")?.dataset.sentences ?? "{}")[english];
    return (translated ?? english).replace(/\{(\w+)\}/g, (whole, name) => params[name] ?? whole);
  },

  announce(text) {
    const announcer = document.getElementById("importer-announcer");
    if (announcer && text && announcer.textContent !== text) announcer.textContent = text;
  },

  flash(text) {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const notice = make("div", { className: "notice error flash" });
    const dismiss = make("button", { className: "button small", type: "button", textContent: importerPage.say("Dismiss") });
    dismiss.dataset.dismiss = "";
    notice.append(make("p", { textContent: text }), dismiss);
    document.getElementById("importer-flash").replaceChildren(...(text ? [notice] : []));
  },

  // Calls `callback` now with the view, and after each swap with the element that was swapped in.
  onShown(callback) {
    callback(document.getElementById("importer-view"));
    document.addEventListener("htmx:afterSettle", (event) => {
      if (event.target.closest?.(".importer")) callback(event.target);
    });
  },
};

(() => {
  const isOurs = (event) => event.detail.elt?.closest?.(".importer");
  const isPoll = (event) => event.detail.requestConfig?.elt.id === "importer-live";
  const NO_ANSWER = importerPage.say("The server did not answer. Nothing is lost: check your connection, and try again.");
  const TOO_LARGE = importerPage.say("The file is too large for this server. Split it, and upload the parts.");

  // Times are in the page's language, as the browser's own region writes it.
  const page = document.querySelector(".importer"), language = page?.lang || "en";
  const locale = navigator.languages.find((tag) => /^[a-z]+-[a-z0-9]+$/i.test(tag) && tag.startsWith(`${language}-`)) ?? language;
  // Give screen readers words for the problem and note icons that the stylesheet draws.
  page?.style.setProperty("--problem-word", JSON.stringify(`${importerPage.say("Problem:")} `));
  page?.style.setProperty("--note-word", JSON.stringify(`${importerPage.say("Note:")} `));

  importerPage.onShown((root) => {
    for (const time of root.querySelectorAll("time[datetime]")) {
      const timeStyle = "seconds" in time.dataset ? "medium" : "short";
      time.textContent = new Date(time.dateTime).toLocaleString(locale, { dateStyle: "medium", timeStyle });
    }
    for (const input of root.querySelectorAll("[data-browsers-zone]")) input.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
    importerPage.announce(root.querySelector("[data-announce]")?.dataset.announce);
  });

  // Accept is a plain form, which loads a new page at the same address. Start there as after a swap.
  if (document.referrer.split("?")[0] === location.href && !document.querySelector("[autofocus]")) {
    document.querySelector("#importer-view h1")?.focus({ preventScroll: true });
  }

  document.addEventListener("click", (event) => {
    event.target.closest(".importer [data-dismiss]")?.parentElement.remove();
    for (const open of document.querySelectorAll(".importer .careful[open]")) {
      if (!open.contains(event.target)) open.open = false;
    }
  });

  document.addEventListener("keydown", (event) => {
    const open = event.key === "Escape" && event.target.closest(".importer .careful[open]");
    if (open) {
      open.open = false;
      open.querySelector("summary").focus();
    }
  });

  document.addEventListener("htmx:sendError", (event) => isOurs(event) && !isPoll(event) && importerPage.flash(NO_ANSWER));

  // The state that a swap would lose: how far tables are scrolled, which sections are open, and the focus.
  let savedState = null;

  importerPage.remember = (root) => {
    savedState = {
      scrolled: [...root.querySelectorAll(".table-scroll[id], .facet[id]")].map((box) => [box.id, box.scrollLeft, box.scrollTop]),
      unfolded: [...root.querySelectorAll("details[id][open]")].map((details) => details.id),
      hadFocus: root.id === "importer-view" && root.contains(document.activeElement),
      address: location.href,
    };
  };

  document.addEventListener("htmx:beforeSwap", (event) => {
    const { target, xhr } = event.detail;
    if (!target.closest(".importer") || target.id === "importer-flash") return;
    // A proxy's error page has nothing of ours to show.
    if (xhr.status >= 400 && !xhr.responseText.includes('id="importer-view"')) {
      event.detail.shouldSwap = false;
      if (!isPoll(event)) importerPage.flash(xhr.status === 413 ? TOO_LARGE : NO_ANSWER);
      return;
    }
    importerPage.flash("");
    importerPage.remember(target);
  });

  importerPage.onShown((root) => {
    if (!savedState) return;
    const samePlace = savedState.address === location.href;
    for (const [id, left, top] of savedState.scrolled) document.getElementById(id)?.scrollTo(left, samePlace ? top : 0);
    for (const id of savedState.unfolded) document.getElementById(id)?.setAttribute("open", "");
    const wanted = root.querySelector("[autofocus]");
    if (wanted) wanted.scrollIntoView({ block: "nearest", inline: "nearest" });
    else if (savedState.hadFocus && document.activeElement === document.body) root.querySelector("h1")?.focus();
    root.querySelector("#rows:has(.wanted)")?.scrollIntoView(); // after Go to row
    savedState = null;
  });
})();
