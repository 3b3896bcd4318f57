// Joins the parts of the page.

import { call, newestOnly } from "./api.js";
import { showCards } from "./cards.js";
import { byId, download, notify } from "./dom.js";
import { takeDrops } from "./drops.js";
import { bindKeys } from "./keys.js";
import * as list from "./list.js";
import { showReading } from "./reading.js";
import { showReport } from "./report.js";
import { showShapes, snap } from "./shapes.js";
import * as sketch from "./sketch.js";
import { fitPhoto, fitPoints, map, showPhoto } from "./viewer.js";
import { showVisits } from "./visits.js";
import { Work } from "./work.js";

const POLL_MS = 500;
const SORTING_MS = 2500; // the longest wait for the order, before a first photo is opened
const works = new Map();
let work = null;
let shownPixels = null;

const unsaved = () => [...works.values()].filter((each) => each.unsaved);
const allSaved = () => Promise.all([...works.values()].map((each) => each.settled()));

function showSaved() {
  const failed = unsaved().find(({ failure }) => failure);
  const place = work?.sheet.saved_at ?? "";
  const textContent = failed ? "Not saved" : unsaved().length ? "Saving…" : place && "✓ Saved";
  Object.assign(byId("saved"), { textContent, title: place, className: failed ? "bad" : "" });
  if (failed) notify(`The work on ${failed.sheet.name} is not saved. ${failed.failure}`);
}

function showWork(changed) {
  list.updateRow(changed.sheet);
  showSaved();
  if (changed !== work) return;
  const pixels = work.path + work.sheet.sha256;
  if (pixels !== shownPixels) showPhoto(work.sheet);
  shownPixels = pixels;
  showReading(work);
  showCards(work, snap);
  showShapes(work);
  byId("undo").disabled = !work.canUndo;
  byId("redo").disabled = !work.canRedo;
  byId("to-ruler").disabled = !work.sheet.rulers.length;
}

/** Shows a photo's work, or with null a message in its place. */
function setWork(next, title = "", text = "") {
  work = next;
  sketch.cancel();
  document.body.classList.toggle("has-photo", Boolean(work));
  for (const button of document.querySelectorAll("[data-needs-photo]")) button.disabled = !work;
  byId("blank").hidden = Boolean(work);
  byId("blank-title").textContent = title;
  byId("blank-text").textContent = text;
  byId("title").textContent = list.currentPhoto()?.name ?? "";
  byId("remove").hidden = !list.currentPhoto()?.dropped;
  if (work) showWork(work);
  else showSaved();
}

const load = newestOnly(async (key) => {
  const stillWanted = () => list.currentPhoto()?.key === key;
  try {
    if (works.has(key)) await works.get(key).refresh();
    else works.set(key, new Work(await call("GET", `photos/${key}`), showWork));
    if (stillWanted()) setWork(works.get(key));
  } catch (error) {
    if (stillWanted()) setWork(null, "This photo cannot be opened", error.message);
  }
});

function open(key) {
  list.markCurrent(key);
  notify("");
  setWork(null, "", "Reading the ruler…"); // no key may act on the photo that was left
  return load(key);
}

const showWaiting = () =>
  setWork(null, "Reading the photos…", "The first one after installing takes up to half a minute.");

function openFirst() {
  if (list.photos.length) return open(list.photos[0].key);
  setWork(
    null,
    "Drop photos here",
    "Or choose “Add photos”. Each needs a ruler beside the lesion.",
  );
}

function toggleTool(kind) {
  if (sketch.currentTool() === kind) return sketch.cancel();
  const drawnOn = work;
  showMarks(true);
  drawnOn.select(null);
  sketch.begin(kind, drawnOn, async (points_px) => {
    // An outline that cannot be tidied is kept as drawn, and its card says what is wrong.
    const tidied = () => call("POST", "tidy", { kind, name: "", points_px }).catch(() => points_px);
    drawnOn.add(kind, kind === "outline" ? await tidied() : points_px);
  });
}

function showMarks(shown) {
  byId("viewer").classList.toggle("bare", !shown);
  byId("marks").ariaPressed = !shown;
}

/** Runs `task` on the open photo, if any, once all work is saved. */
const exporting =
  (task) =>
  async ({ currentTarget: button }) => {
    const exported = work;
    button.disabled = true;
    try {
      await allSaved();
      await exported?.refresh();
      if (exported) showWork(exported);
      await task(exported);
    } finally {
      button.disabled = !work && "needsPhoto" in button.dataset;
    }
  };

const clicks = {
  outline: () => toggleTool("outline"),
  line: () => toggleTool("line"),
  finish: sketch.finish,
  cancel: sketch.cancel,
  undo: () => work.undo(),
  redo: () => work.redo(),
  fit: fitPhoto,
  "zoom-in": () => map.zoomIn(),
  "zoom-out": () => map.zoomOut(),
  "to-ruler": () => {
    const [{ ticks_px, outline_px }] = work.sheet.rulers;
    fitPoints(ticks_px.length ? ticks_px : outline_px);
  },
  marks: () => showMarks(byId("marks").ariaPressed === "true"),
  csv: exporting(async () => download(await call("GET", "table"), "rulermark.csv")),
  overlay: exporting(async ({ path, sheet }) =>
    download(await call("GET", `${path}/overlay`), `${sheet.name}.overlay.jpg`),
  ),
  report: exporting(showReport),
  compare: exporting((shown) => showVisits(list.photos, shown?.sheet.key)),
  remove: async () => {
    const { key, name } = list.currentPhoto();
    if (!confirm(`Delete the copy of ${name} and its measurements? The original stays.`)) return;
    await call("DELETE", `photos/${key}`);
    works.delete(key);
    await list.loadList();
    openFirst();
  },
};
for (const id in clicks) byId(id).onclick = clicks[id];
for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}
document.querySelector("[data-print]").onclick = () => print();
map.on("click", () => work?.select(null));

function erase() {
  if (sketch.currentTool()) sketch.dropLastPoint();
  else if (work?.shapes[work.selected]) work.remove(work.selected);
}

bindKeys({
  arrowleft: () => list.step(-1),
  arrowup: () => list.step(-1),
  arrowright: () => list.step(1),
  arrowdown: () => list.step(1),
  s: () => work && snap(work, work.selected),
  delete: erase,
  backspace: erase,
  "ctrl+z": () => (sketch.currentTool() ? sketch.dropLastPoint() : work?.undo()),
});
list.whenPicked(open);
takeDrops(
  () => list.currentPhoto() || showWaiting(),
  async (keys) => {
    await list.loadList();
    const first = list.photos.find(({ key }) => keys.includes(key));
    if (first) await open(first.key);
    else if (!list.currentPhoto()) await openFirst();
  },
);
addEventListener("unhandledrejection", ({ reason }) => notify(reason.message));
addEventListener("beforeunload", (event) => unsaved().length && event.preventDefault());

showWaiting();
try {
  await list.loadList();
} catch (error) {
  setWork(null, "No photos can be shown", error.message);
  throw error;
}
while (list.isReading()) {
  const anyRead = list.photos[0].state !== "waiting";
  if (anyRead && performance.now() > SORTING_MS && !list.currentPhoto()) openFirst();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  await list.loadList();
}
if (!list.currentPhoto()) openFirst();
