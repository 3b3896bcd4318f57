// The keyboard. Most keys press a button, so they do nothing while it is disabled or hidden.

import { byId } from "./dom.js";

const BUTTONS = {
  a: "accept",
  r: "reject",
  o: "outline",
  l: "line",
  f: "fit",
  z: "to-ruler",
  h: "marks",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  enter: "finish",
  escape: "cancel",
  "ctrl+y": "redo",
  "ctrl+shift+z": "redo",
};

export function bindKeys(actions) {
  addEventListener("keydown", (event) => {
    const busy = event.target.closest("input, select") || document.querySelector("dialog[open]");
    if (busy || event.altKey) return;
    const held = event.ctrlKey || event.metaKey ? `ctrl+${event.shiftKey ? "shift+" : ""}` : "";
    const key = held + event.key.toLowerCase();
    const button = byId(BUTTONS[key]);
    if (actions[key]) actions[key]();
    else if (button?.checkVisibility() && !event.repeat) button.click();
    else return;
    event.preventDefault();
  });
}
