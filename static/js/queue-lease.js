// Holds the claim while the page is in use, and lets it lapse when the page is closed or left idle.
const RENEW_MS = 15 * 1000;
const IDLE_MS = 15 * 60 * 1000;

let desk, onMovedOn;
let isHeld = false;
let isAsking = false;
let lastUse = Date.now();

/** Posts to one of the case's own routes. A lost sign-in leads to the sign-in page, and back. */
export async function ask(form, route, body, options = {}) {
  const headers = { "X-CSRFToken": stopfirst.csrfToken(), "HX-Request": "true", "HX-Current-URL": location.href };
  const response = await fetch(form.dataset[`${route}Url`], { method: "POST", body, headers, ...options });
  if (response.headers.has("HX-Redirect")) location.assign(response.headers.get("HX-Redirect"));
  return response.json();
}

const wishFor = (wish) => new URLSearchParams({ wish, cycle: desk.elements.cycle.value });

async function keep(wish) {
  const form = desk;
  isAsking = true;
  // A renewal that fails is tried again. If the lease lapses meanwhile, the next one says so.
  const answer = await ask(form, "lease", wishFor(wish)).catch(() => null);
  isAsking = false;
  if (form !== desk || !answer) return;
  isHeld = !answer.code || answer.code === "stale_cycle";
  if (!answer.code || answer.code === "not_claimed") return;
  if (!isHeld) desk = null;
  onMovedOn(answer.problem, wish === "claim");
}

export function holdLease(form, movedOn) {
  [desk, onMovedOn, isHeld] = [form, movedOn, "mine" in form.dataset];
  keepIfNeeded();
}

function keepIfNeeded() {
  if (!isHeld) keep("claim");
}

/** Before the page asks for something that may end the claim, so that nothing takes it back. */
export function dropLease() {
  desk = null;
}

setInterval(() => desk && isHeld && Date.now() - lastUse < IDLE_MS && keep("renew"), RENEW_MS);

for (const use of ["keydown", "pointerdown"]) {
  document.addEventListener(use, () => {
    const wasIdle = Date.now() - lastUse >= IDLE_MS;
    lastUse = Date.now();
    if (desk && !isAsking && (wasIdle || !isHeld)) keep("claim");
  });
}
addEventListener("pagehide", () => desk && isHeld && ask(desk, "lease", wishFor("leave"), { keepalive: true }).catch(() => {}));
