// Keeps the page up to date, and says how old it is. Everything else works without a script.

const main = document.querySelector("main");
const live = document.querySelector("#live");
const NOTICE_MS = 8000;
const LATE_MS = 3000;

let address = new URL(location);
let shownAt = Date.now(); // when the server was asked for what the page shows
let answeredAt = Date.now();
let pause = 1000;
let isHeld = false;
let hasFailed = false;
let isSearching = false;
let isLeaving = false;
let pointedAt = null;

const isPaused = () => sessionStorage.getItem("asyncjobs-paused") !== null;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// The token and the notice are for one visit, and not for a reload or a bookmark.
const lasting = new URL(location);
for (const name of ["token", "did", "done", "of", "about"]) lasting.searchParams.delete(name);
if (!main.querySelector("#go-on")) history.replaceState(null, "", lasting);
setTimeout(() => {
  address = lasting;
  document.querySelector("#notice")?.remove();
}, NOTICE_MS);

// Forms.

document.addEventListener("submit", (event) => {
  const { method, dataset } = event.target;
  if (method !== "post") return;
  if (isLeaving || (dataset.confirm && !confirm(dataset.confirm))) return event.preventDefault();
  isLeaving = true;
  setTimeout(() => (isLeaving = false), 10_000); // nothing tells a page that loading was stopped
});

// The second click of a double click may land on the page that the first one led to.
document.addEventListener(
  "click",
  (event) => event.detail > 1 && event.target.closest("main button") && event.preventDefault(),
  true,
);

// Going back restores what was typed, which is not what the address says.
addEventListener("pageshow", () => {
  isLeaving = false;
  for (const form of document.forms) form.reset();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input:not([type=checkbox]), textarea")) {
    event.preventDefault();
    document.querySelector("#find").focus();
  }
});

// Updating, without moving what the operator is about to use.

document.addEventListener("pointerover", (event) => (pointedAt = event.target));
document.addEventListener("pointerout", () => (pointedAt = null));

const CONTROLS = "a, button, input, textarea, summary";

function inUse() {
  const used = [pointedAt, document.activeElement, ...main.querySelectorAll(":checked")];
  return used
    .map((element) => element?.closest(`${CONTROLS}, tbody tr, .row`))
    .filter((element) => element && main.contains(element));
}

// A control is the same only while it does the same: "Stop" is not "Delete".
function meaning(element) {
  const purpose = element.matches("button") ? element.textContent : element.getAttribute("name");
  const href = element.getAttribute("href")?.replace(/[?&](before|trail|as_of)=[^&]*/g, "");
  return [element.closest("[id]").id, element.tagName, href, purpose].join();
}

function staysPut(element, fresh) {
  const now = element.getBoundingClientRect();
  const scope = fresh.querySelector(`[id="${element.closest("[id]").id}"]`)?.parentNode ?? fresh;
  return [...scope.querySelectorAll(element.tagName)].some((twin) => {
    if (meaning(twin) !== meaning(element)) return false;
    const next = twin.getBoundingClientRect();
    return Math.abs(next.top - now.top) < 2 && Math.abs(next.left - now.left) < 2;
  });
}

function morph(shown, fresh) {
  Idiomorph.morph(shown, fresh, {
    callbacks: {
      beforeNodeMorphed: (node) => !node.hasAttribute?.("data-typed"),
      beforeAttributeUpdated: (name) => name !== "checked",
    },
  });
}

// Lays the fresh page out unseen. If that would move anything in use, only the parts are taken
// over that move nothing. Returns whether all of it was.
function show(page) {
  if (!getSelection().isCollapsed && !document.activeElement.matches("input")) return false;
  const fresh = document.importNode(page.querySelector("main"), true);
  for (const details of fresh.querySelectorAll("details[id]")) {
    details.open = document.getElementById(details.id)?.open ?? details.open;
  }
  const used = inUse();
  let parts = [[main, fresh]];
  if (used.length) {
    fresh.classList.add("rehearsal");
    main.after(fresh);
    if (!used.every((element) => staysPut(element, fresh))) {
      parts = [...main.querySelectorAll(":scope > [id]")]
        .map((part) => [part, fresh.querySelector(`[id="${part.id}"]`)])
        .filter(([part, twin]) => twin?.offsetHeight === part.offsetHeight)
        .filter(([part]) => !used.some((element) => part.contains(element)));
    }
    fresh.remove();
    fresh.classList.remove("rehearsal");
  }
  for (const [part, twin] of parts) morph(part, twin);
  document.title = page.title;
  return parts[0]?.[0] === main;
}

// Reading.

async function read(url) {
  const response = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(20_000) });
  if (!response.ok && response.status !== 404) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.querySelector("main#main")) throw new Error("not a page of the dashboard");
  answeredAt = Date.now();
  return page;
}

// A search that ran out of time links to its next part. This joins the parts into one page.
async function readOn(page, onPart) {
  for (let link; (link = page.querySelector("#further")) && !isLeaving; ) {
    const rows = [...page.querySelectorAll("#rows > tr")].map((row) => row.cloneNode(true));
    page = await read(new URL(link.getAttribute("href"), location));
    page.querySelector("#rows")?.prepend(...rows);
    onPart?.(page);
  }
  return page;
}

async function update(load) {
  const began = Date.now();
  try {
    const page = await load();
    if (!page.querySelector("#notice") && !isSearching) document.querySelector("#notice")?.remove();
    if (!isLeaving && (isSearching || !isPaused())) {
      isHeld = !show(page);
      if (!isHeld) shownAt = began;
    }
    hasFailed = false;
    // However slow the store is, an open page keeps it busy for a tenth of the time at most.
    pause = Math.min(30_000, Math.max(1000, 10 * (Date.now() - began)));
    return page;
  } catch {
    hasFailed = true;
    pause = 1000;
  }
}

async function follow() {
  if (main.querySelector("#further")) {
    isSearching = true;
    const whole = await update(() => readOn(document.cloneNode(true), show));
    isSearching = false;
    while (whole && isHeld && !main.hasAttribute("data-live")) {
      await sleep(250);
      isHeld = !show(whole);
    }
  }
  while (main.hasAttribute("data-live")) {
    await sleep(pause);
    if (isPaused() || document.hidden || isLeaving) answeredAt = Date.now();
    else await update(async () => readOn(await read(address)));
    tell();
  }
}

// Saying how old it is.

function age() {
  const seconds = Math.floor((Date.now() - shownAt) / 1000);
  if (seconds < 120) return `${seconds}s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)}m` : `${Math.floor(seconds / 3600)}h`;
}

function state() {
  if (isSearching) return "Searching";
  if (!main.hasAttribute("data-live")) return hasFailed ? "Offline" : "Still";
  if (isPaused()) return "Paused";
  if (hasFailed || Date.now() - answeredAt > pause + LATE_MS) return "Offline";
  return isHeld ? "Held" : "Live";
}

function tell() {
  live.hidden = false;
  live.className = state().toLowerCase();
  live.textContent = `${state()} · ${age()} old`;
  live.setAttribute("aria-pressed", isPaused());
}

live.addEventListener("click", () => {
  if (isPaused()) sessionStorage.removeItem("asyncjobs-paused");
  else sessionStorage.setItem("asyncjobs-paused", "");
  tell();
});

main.querySelector("#go-on")?.requestSubmit();
setInterval(tell, 500);
follow();
tell();
