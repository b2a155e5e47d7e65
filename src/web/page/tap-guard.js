// This module keeps a button that has just appeared or moved from taking a tap that was meant for another.

const HOLD_MS = 500;
const TOLERANCE_PX = 4;
/** @type {WeakMap<Element, number>} */
const heldUntil = new WeakMap();
let timer = 0;

const guarded = () => [...document.querySelectorAll("[data-guarded]")];
const places = () => new Map(guarded().map((button) => [button, button.getBoundingClientRect()]));

/** Makes a change to the document, and holds the buttons that it adds or moves. @param {() => void} change */
export function guardTaps(change) {
  const before = places();
  change();
  for (const [button, now] of places()) {
    const then = before.get(button);
    if (then && Math.hypot(now.x - then.x, now.y - then.y) <= TOLERANCE_PX) continue;
    heldUntil.set(button, performance.now() + HOLD_MS);
  }
  markHeld();
}

function markHeld() {
  let soonest = Infinity;
  for (const button of guarded()) {
    const left = (heldUntil.get(button) ?? 0) - performance.now();
    if (left > 0) soonest = Math.min(soonest, left);
    button.ariaDisabled = left > 0 || button.hasAttribute("data-busy") ? "true" : null;
  }
  clearTimeout(timer);
  if (soonest < Infinity) timer = setTimeout(markHeld, soonest + 1);
}

/** @param {Event} event */
function ignoreIfHeld(event) {
  if (!(event.target instanceof Element && event.target.closest("[aria-disabled]"))) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreIfHeld, true);
