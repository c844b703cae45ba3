// Keeps #importer-live current: by a stream while work runs and the tab is in view, and else by polling.
"use strict";

(() => {
  const POLL_WORKING_MS = 1000, POLL_RESTING_MS = 5000, STREAM_SILENCE_MS = 35000, POLLS_BEFORE_WARNING = 3;
  const OUT_OF_DATE = importerPage.say("The server is not answering, so this page may be out of date. It keeps trying.");
  let stream = null, streamIsAlive = false, lastUpdateAt = Date.now(), pointerDown = false, skippedUpdate = false;
  let declinedFor = null; // the region whose stream the server would not open

  const region = () => document.getElementById("importer-live");
  const working = () => Boolean(region()?.querySelector("[data-working]"));

  function closeStream() {
    stream?.removeAttribute("sse-connect"); // or a retry that is already planned would open it again
    if (stream?.isConnected) htmx.swap(stream, "", { swapStyle: "delete" });
    stream = null;
    streamIsAlive = false;
  }

  // A browser allows only six streams to a server, so none is kept that is not needed.
  function followRegion() {
    const wanted = working() && !document.hidden && region() !== declinedFor;
    if (!wanted || !stream?.isConnected) closeStream();
    if (wanted && !stream) {
      stream = document.getElementById("importer-stream").content.firstElementChild.cloneNode();
      region().after(stream);
      htmx.process(stream);
    }
    const phase = region()?.querySelector("[data-phase]")?.dataset.phase;
    if (phase && phase !== region().dataset.shownPhase) htmx.trigger("#importer-reload", "outdated");
  }

  // Replacing a link between press and release would lose the click, and replacing text would end its selection.
  function inUse() {
    const selection = getSelection();
    return pointerDown || (!selection.isCollapsed && region().contains(selection.anchorNode));
  }

  function holdIfInUse(event) {
    lastUpdateAt = Date.now();
    skippedUpdate = inUse();
    if (skippedUpdate) event.preventDefault();
    else importerPage.remember(region());
  }

  document.addEventListener("htmx:sseBeforeMessage", (event) => {
    if (event.target !== stream) return;
    streamIsAlive = true;
    holdIfInUse(event);
  });
  document.addEventListener("htmx:beforeSwap", (event) => event.detail.target === region() && holdIfInUse(event));
  for (const name of ["htmx:sseError", "htmx:sseClose"]) document.addEventListener(name, () => (streamIsAlive = false));
  // The browser reconnects a stream that was cut, and gives up on a stream that was declined. htmx would retry for
  // ever.
  document.addEventListener("htmx:sseError", ({ target, detail }) => {
    if (target !== stream || detail.source.readyState !== EventSource.CLOSED) return;
    declinedFor = region();
    closeStream();
  });
  document.addEventListener("pointerdown", (event) => (pointerDown = Boolean(region()?.contains(event.target))));
  for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
    document.addEventListener(name, () => setTimeout(() => (pointerDown = false)));
  }
  document.addEventListener("visibilitychange", followRegion);
  document.addEventListener("DOMContentLoaded", () => importerPage.onShown(followRegion));

  // Warn when polls keep failing, so that stale figures are not taken for current ones. The next update clears the
  // warning.
  let failedPolls = 0;
  function noteAnswer() {
    if (failedPolls) {
      importerPage.flash("");
      declinedFor = null; // it may have been a proxy that declined, while the server was away
    }
    failedPolls = 0;
  }
  document.addEventListener("htmx:sseMessage", noteAnswer);
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.requestConfig.elt !== region()) return;
    const explained = detail.xhr.getResponseHeader("HX-Retarget"); // our own error, and not a proxy's
    if (detail.xhr.status === 200) noteAnswer();
    else if (++failedPolls === POLLS_BEFORE_WARNING && !explained) importerPage.flash(OUT_OF_DATE);
  });

  setInterval(() => {
    if (!region() || document.hidden) return;
    const interval = streamIsAlive && !skippedUpdate ? STREAM_SILENCE_MS : working() ? POLL_WORKING_MS : POLL_RESTING_MS;
    if (Date.now() - lastUpdateAt < interval) return;
    lastUpdateAt = Date.now();
    streamIsAlive = false;
    htmx.trigger(region(), "poll");
  }, 250);
})();
