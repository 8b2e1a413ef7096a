// Binding keys and buttons to actions. A button names its action in data-action.

import { complain } from "./toast.js";

const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PIXELS = 40; // as far as a finger strays

// Until the user touches a page, it follows the mail by itself. From then on it holds still.
let touched = false;
for (const type of ["keydown", "pointerdown", "wheel"]) addEventListener(type, () => (touched = true), true);
export const hasBegun = () => touched;

export function run(event, work) {
  event.preventDefault();
  Promise.resolve(work()).catch(complain);
}

export const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.altKey);

// The second click of a double click is ignored, since other mail may have come under the pointer since the first.
export function bindButtons(actions) {
  let last = { action: "", time: -Infinity, x: 0, y: 0 };
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    const action = button?.dataset.action;
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = !action && menu.contains(event.target);
    if (!actions[action] || !isPlain(event)) return;
    const { timeStamp: time, clientX: x, clientY: y } = event;
    const isClose = time - last.time < DOUBLE_TAP_MS && Math.hypot(x - last.x, y - last.y) < DOUBLE_TAP_PIXELS;
    const isSecond = event.detail > 1 || (event.detail > 0 && action === last.action && isClose);
    if (isSecond && action !== "undo") return event.preventDefault();
    last = { action, time, x, y };
    run(event, () => actions[action](button));
  });
}

// `actionFor` gives the action of a key press. Keys that are typed into a box or a dialog are left alone.
export function bindKeys(actionFor) {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (!isPlain(event) || document.querySelector("dialog[open]")) return;
    if (target.matches("input, select")) return key === "Escape" && run(event, () => target.blur());
    const action = key === "/" ? focusSearch : actionFor(event);
    if (action) run(event, action);
  });
}

function focusSearch() {
  const box = document.querySelector("#search input");
  box.focus();
  box.select();
}
