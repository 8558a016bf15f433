// Keeps the page up to date. Everything else works without a script.

const main = document.querySelector("main");
const live = document.querySelector("#live");
let isPaused = false;

// The token and the notice are for one visit, and not for a reload or a bookmark.
const address = new URL(location);
for (const name of ["token", "did", "count"]) address.searchParams.delete(name);
history.replaceState(null, "", address);

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    document.querySelector("[type=search]").focus();
  }
});

// A button keeps its meaning: when "Stop" gives way to "Delete", it is another element.
function identity(node) {
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeName;
  return `${node.nodeName} ${node.id || node.dataset.key || node.getAttribute("action") || ""}`;
}

// Changes `shown` in place, so that focus, typed text and opened tracebacks stay as they are.
function morph(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const unused = [...shown.childNodes];
  const children = [...fresh.childNodes].map((child) => {
    const wanted = identity(child);
    const index = unused.findIndex((old) => identity(old) === wanted);
    if (index < 0) return child;
    const [old] = unused.splice(index, 1);
    morph(old, child);
    return old;
  });
  for (const old of unused) old.remove();
  // Moving an element takes the focus from it, so its siblings move around it.
  const focused = children.findIndex((child) => child.contains(document.activeElement));
  children.forEach((child, index) => {
    while (index === focused && shown.childNodes[index] !== child) shown.childNodes[index].remove();
    if (shown.childNodes[index] !== child) shown.insertBefore(child, shown.childNodes[index] ?? null);
  });
}

async function refresh() {
  const response = await fetch(location.href, { redirect: "error", signal: AbortSignal.timeout(30_000) });
  if (!response.ok && response.status !== 404) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (isPaused) return;
  morph(main, page.querySelector("main#main"));
  document.title = page.title;
}

function show(state) {
  live.textContent = state;
  live.className = state.toLowerCase();
}

async function follow() {
  let pause = 1000;
  live.hidden = false;
  show("Live");
  while (main.hasAttribute("data-live")) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (isPaused || document.hidden || !getSelection().isCollapsed) continue;
    const began = performance.now();
    const state = await refresh().then(() => "Live", () => "Offline");
    if (!isPaused) show(state);
    // However slow the store is, an open page keeps it busy for a tenth of the time at most.
    pause = Math.min(30_000, Math.max(1000, 10 * (performance.now() - began)));
  }
  live.hidden = true;
}

live.addEventListener("click", () => {
  isPaused = !isPaused;
  show(isPaused ? "Paused" : "Live");
});

if (main.hasAttribute("data-live")) follow();
