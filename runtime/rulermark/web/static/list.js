// The list of photos, in the order that the server gives.

import { call } from "./api.js";
import { byId, make } from "./dom.js";
import { VERDICTS } from "./reading.js";

const STATES = {
  waiting: ["Reading…", ""],
  error: ["Cannot be opened", "bad"],
  unreadable: ["Ruler not readable", "bad"],
  no_ruler: ["No ruler found", "bad"],
  ok: ["Scale read", ""],
};
const buttons = new Map();
let onPick = null;
let currentKey = null;

export let photos = [];
export const isReading = () => photos.some(({ state }) => state === "waiting");
export const whenPicked = (handler) => (onPick = handler);

function fill({ key, name, state, doubt, verdict, outlines: { length } }) {
  if (!buttons.has(key)) {
    const parts = [make("span", { className: "name" }, name), make("span")];
    buttons.set(key, make("button", { onclick: () => onPick(key) }, ...parts));
    make("li", {}, buttons.get(key));
  }
  const read = doubt ? [doubt, "warn"] : STATES[state];
  const [word, tone] = verdict === "unreviewed" ? read : VERDICTS[verdict];
  const textContent = length ? `${word} · ${length} lesion${length > 1 ? "s" : ""}` : word;
  const line = buttons.get(key).lastChild;
  if (line.textContent !== textContent)
    Object.assign(line, { textContent, className: `state ${tone}` });
  return buttons.get(key).parentElement;
}

function showProgress() {
  const reading = isReading();
  const isDone = ({ state, verdict }) => (reading ? state !== "waiting" : verdict !== "unreviewed");
  const text = `${photos.filter(isDone).length} of ${photos.length} ${reading ? "read" : "checked"}`;
  byId("progress").textContent = photos.length ? text : "";
  byId("csv").disabled = byId("compare").disabled = !photos.length;
}

export async function loadList() {
  const album = await call("GET", "photos");
  const order = () => String(photos.map(({ key }) => key));
  const before = order();
  photos = album.photos;
  byId("folder").textContent = album.folder || "Photos";
  byId("plane-note").textContent = album.note;
  const items = photos.map(fill);
  if (order() !== before) byId("photos").replaceChildren(...items);
  showProgress();
}

export function updateRow(sheet) {
  photos = photos.map((photo) => (photo.key === sheet.key ? sheet : photo));
  fill(sheet);
  showProgress();
}

export function markCurrent(key) {
  buttons.get(currentKey)?.removeAttribute("aria-current");
  currentKey = key;
  buttons.get(key)?.setAttribute("aria-current", "true");
  buttons.get(key)?.scrollIntoView({ block: "nearest" });
}

export const currentPhoto = () => photos.find(({ key }) => key === currentKey);

export function step(by) {
  const next = photos[photos.indexOf(currentPhoto()) + by];
  if (next) onPick(next.key);
}
