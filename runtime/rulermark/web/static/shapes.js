// Lines and outlines on the photo, with handles on the selected one.

import * as L from "./leaflet/leaflet-src.esm.js";
import { call, newestOnly } from "./api.js";
import { fillSizes } from "./cards.js";
import { map, onPhoto, screenDistance, stroke, tag, toLatLng, toPoint } from "./viewer.js";

export const DRAWN = "#ffe45c";
const HANDLE_PX = matchMedia("(pointer: coarse)").matches ? 32 : 16;
const layer = L.layerGroup().addTo(map);
let shown = null;
let dragged = null;

export const mainSize = ({ sizes }) => sizes && Object.values(sizes)[0];

function drawNotes(shape, notes) {
  notes.clearLayers();
  for (const axis of shape.axes_px ?? []) {
    const style = { color: "#fff", weight: 1, dashArray: "3 4", interactive: false };
    L.polyline(axis.map(toLatLng), style).addTo(notes);
  }
  const top = shape.points_px.reduce((a, b) => (b[1] < a[1] ? b : a));
  const text = [shape.name, mainSize(shape)?.value].filter(Boolean).join("  ");
  if (text) tag(top, text, "size").addTo(notes);
}

const measureLive = newestOnly(async (work, index, shape, notes) => {
  const measured = await call("POST", `${work.path}/sizes`, shape);
  if (dragged !== notes) return;
  drawNotes({ ...shape, ...measured }, notes);
  fillSizes(index, measured);
});

function drawHandles(work, index, path, notes) {
  const { kind, name, points_px: points } = work.shapes[index];
  const handle = (point, className, moved) => {
    const icon = L.divIcon({ className, iconSize: [HANDLE_PX, HANDLE_PX] });
    const marker = L.marker(toLatLng(point), { icon, draggable: true, keyboard: false });
    const current = () => moved(onPhoto(marker.getLatLng()));
    marker.on("click", L.DomEvent.stop); // or the photo would take it, and drop the selection
    marker.on("dragstart", () => (dragged = notes));
    marker.on("drag", () => {
      path.invoke("setLatLngs", current().map(toLatLng));
      measureLive(work, index, { kind, name, points_px: current() }, notes);
    });
    marker.on("dragend", () => {
      dragged = null;
      if (work.shapes[index]?.name === name) work.reshape(index, current());
      showShapes(shown);
    });
    return marker.addTo(layer);
  };
  const isLine = kind === "line";
  points.forEach((point, at) => {
    handle(point, "handle", (to) => points.with(at, to)).on("dblclick contextmenu", (event) => {
      L.DomEvent.stop(event);
      if (points.length > (isLine ? 2 : 3)) work.reshape(index, points.toSpliced(at, 1));
    });
    const next = points[at + 1] ?? (isLine ? point : points[0]);
    if (screenDistance(point, next) > 3 * HANDLE_PX) {
      const middle = toPoint(L.latLngBounds(toLatLng(point), toLatLng(next)).getCenter());
      handle(middle, "handle middle", (to) => points.toSpliced(at + 1, 0, to));
    }
  });
}

export function showShapes(work) {
  shown = work;
  if (dragged) return;
  layer.clearLayers();
  work.shapes.forEach((shape, index) => {
    const options = { closed: shape.kind === "outline", interactive: true };
    const path = stroke(shape.points_px, shape.error ? "#fff" : DRAWN, options).addTo(layer);
    path.on("click", () => work.select(index));
    const notes = L.layerGroup().addTo(layer);
    drawNotes(shape, notes);
    if (index === work.selected) drawHandles(work, index, path, notes);
  });
}

export async function snap(work, index) {
  const shape = work.shapes[index];
  if (shape?.kind !== "outline") return;
  const points = await call("POST", `${work.path}/snap`, shape);
  const unchanged = String(work.shapes[index]?.points_px) === String(shape.points_px);
  if (unchanged) work.reshape(index, points);
}

map.on("zoomend", () => shown && showShapes(shown));
