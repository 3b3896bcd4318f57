// What was read, drawn on the photo: each ruler, its ticks and their values.

import * as L from "./leaflet/leaflet-src.esm.js";
import { dot, map, stroke, tag, toLatLng } from "./viewer.js";

const READ = "#35dcf5";
const UNUSED = "#ffb454";
const LABEL_SHIFT_PX = 15;
const layer = L.layerGroup().addTo(map);
let shown = null;

function drawRuler({ outline_px, ticks_px, outward, labels }) {
  const values = labels[Math.floor(map.getZoom())];
  const color = values ? READ : UNUSED;
  const style = { color, weight: 1, dashArray: "4 5", fill: false, interactive: false };
  L.polygon(outline_px.map(toLatLng), style).addTo(layer);
  for (const point of ticks_px) dot(point, color, 2.5).addTo(layer);
  const shift = outward.map((part) => part * LABEL_SHIFT_PX);
  for (const [tick, foot, text] of values ?? []) {
    stroke([tick, foot], color).addTo(layer);
    tag(foot, text, "value", shift).addTo(layer);
  }
}

function drawSpan(points, text) {
  stroke(points, READ).addTo(layer);
  for (const point of points) dot(point, READ, 4).addTo(layer);
  tag(points[1], text, "value", [0, -LABEL_SHIFT_PX]).addTo(layer);
}

/** `marked` is two points whose distance is yet to be given. */
export function showRulers(sheet, marked) {
  shown = [sheet, marked];
  layer.clearLayers();
  sheet.rulers.forEach(drawRuler);
  if (marked) drawSpan(marked, "? mm");
  else if (sheet.scale?.points_px) drawSpan(sheet.scale.points_px, `${sheet.scale.distance_mm} mm`);
}

map.on("zoomend", () => shown && showRulers(...shown));
