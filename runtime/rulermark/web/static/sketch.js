// Drawing a new shape, by dragging or by clicks, with a mouse, a pen or a finger.

import * as L from "./leaflet/leaflet-src.esm.js";
import { call, newestOnly } from "./api.js";
import { byId } from "./dom.js";
import { DRAWN, mainSize } from "./shapes.js";
import { dot, map, onPhoto, screenDistance, stroke } from "./viewer.js";

const DRAG_PX = 10; // a press that moves less is a click
const STEP_PX = 3;
const HINTS = {
  outline: "Trace round the lesion, or click points on its edge.",
  line: "Drag from end to end, or click both ends.",
  "two-points": "Click two marks on the ruler, as far apart as you can.",
};
const layer = L.layerGroup().addTo(map);
const surface = map.getContainer();
let sketch = null; // { tool, work, onDone, points }
let press = null; // { start, before, dragging }

export const currentTool = () => sketch?.tool;

export function begin(tool, work, onDone) {
  sketch = { tool, work, onDone, points: [] };
  showTool();
}

export function cancel() {
  sketch = null;
  showTool();
}

export function finish() {
  const { points, onDone } = sketch ?? {};
  if (!sketch || points.length < (sketch.tool === "outline" ? 3 : 2)) return;
  cancel();
  onDone(points);
}

export function dropLastPoint() {
  sketch.points.pop();
  draw(sketch.points);
}

function showTool() {
  press = null;
  draw([]);
  surface.classList.toggle("drawing", Boolean(sketch));
  map.dragging[sketch ? "disable" : "enable"]();
  byId("prompt").hidden = !sketch;
  byId("hint").textContent = HINTS[currentTool()] ?? "";
  byId("finish").hidden = currentTool() !== "outline";
  for (const tool in HINTS) byId(tool).ariaPressed = tool === currentTool();
}

const measureLive = newestOnly(async (from, shape) => {
  const size = mainSize(await call("POST", `${from.work.path}/sizes`, shape));
  if (sketch === from) byId("live").textContent = size ? `${size.value} (${size.interval})` : "";
});

function draw(points) {
  layer.clearLayers();
  if (!points.length) return byId("live").replaceChildren();
  stroke(points, DRAWN).addTo(layer);
  dot(points[0], DRAWN, 5).addTo(layer);
  if (sketch.tool === "two-points") return;
  measureLive(sketch, { kind: sketch.tool, name: "", points_px: points });
}

const pointOf = (event) => onPhoto(map.mouseEventToLatLng(event));

/** A click on the first point, or a second one on the last, ends the shape. */
function click(point) {
  const { points, tool } = sketch;
  const near = (other, px) => other && screenDistance(other, point) < px;
  const closing = points.length > 2 && near(points[0], DRAG_PX);
  if (closing || near(points.at(-1), STEP_PX)) return finish();
  points.push(point);
  draw(points);
  if (tool !== "outline") finish();
}

surface.addEventListener("pointerdown", (event) => {
  if (!sketch || event.button) return;
  if (event.isPrimary) {
    press = { start: pointOf(event), before: [...sketch.points], dragging: false };
    surface.setPointerCapture(event.pointerId);
  } else {
    dropStroke(); // a second finger zooms
  }
});

function dropStroke() {
  if (press) draw((sketch.points = press.before));
  press = null;
}

surface.addEventListener("pointercancel", dropStroke);

surface.addEventListener("pointermove", (event) => {
  if (!sketch || !event.isPrimary) return;
  const point = pointOf(event);
  if (!press) return sketch.points.length && draw([...sketch.points, point]);
  if (!press.dragging) {
    if (screenDistance(press.start, point) < DRAG_PX) return;
    press.dragging = true;
    sketch.points.push(press.start);
  }
  if (sketch.tool !== "outline") sketch.points = [sketch.points[0], point];
  else if (screenDistance(sketch.points.at(-1), point) >= STEP_PX) sketch.points.push(point);
  draw(sketch.points);
});

surface.addEventListener("pointerup", (event) => {
  if (!press || !event.isPrimary) return;
  const { start, dragging } = press;
  press = null;
  if (!dragging) return click(start);
  // A trace that stops short of its start is carried on, and not closed across the lesion.
  const [first] = sketch.points;
  const reach = Math.max(...sketch.points.map((point) => screenDistance(first, point)));
  const closed = screenDistance(first, sketch.points.at(-1)) < reach / 2;
  if (closed || sketch.tool !== "outline") finish();
});
