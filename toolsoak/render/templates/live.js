// Keeps a page that says data-live up to date, without moving the reader's scroll, focus, typing or open sections.
async function refresh() {
  const main = document.querySelector("main");
  if (!main.hasAttribute("data-live")) return;
  const started = performance.now();
  if (!document.hidden && getSelection().isCollapsed && !document.activeElement.matches("select")) {
    const response = await fetch(location.href).catch(() => null);
    const html = response?.ok ? await response.text().catch(() => null) : null;
    document.getElementById("stale").hidden = html !== null;
    if (html !== null) replace(main, new DOMParser().parseFromString(html, "text/html").querySelector("main"));
  }
  // A large sweep takes a while to add up, so it is asked for less often.
  setTimeout(refresh, Math.max(3000, 5 * (performance.now() - started)));
}

function replace(main, fresh) {
  const stops = (root) => [...root.querySelectorAll("a, summary, input, select, button, [tabindex]")];
  const key = (stop) => stop.getAttribute("href") ?? stop.closest("[id]")?.id;
  const focused = main.contains(document.activeElement) ? key(document.activeElement) : null;
  const kept = [...main.querySelectorAll("details[id], .scroll[id]")].map((old) => [old.id, old.open, old.scrollLeft]);
  const typed = [...main.querySelectorAll("input[id], select[id]")];
  main.replaceWith(fresh);
  for (const old of typed) document.getElementById(old.id)?.replaceWith(old);
  for (const [id, open] of kept) document.getElementById(id)?.toggleAttribute("open", Boolean(open));
  for (const [id, , left] of kept) document.getElementById(id)?.scrollTo(left, 0);
  if (focused) stops(fresh).find((stop) => key(stop) === focused)?.focus({ preventScroll: true });
}

setTimeout(refresh, 3000);

// A key presses whatever says data-key. One that is held down must not answer question after question.
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});
