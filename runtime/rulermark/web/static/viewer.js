// The photo, zoomed and panned by Leaflet. Points are [x, y], with [0, 0] a pixel's centre.

import * as L from "./leaflet/leaflet-src.esm.js";
import { call } from "./api.js";
import { make, notify } from "./dom.js";

export const toLatLng = ([x, y]) => L.latLng(y, x);
export const toPoint = ({ lat, lng }) => [lng, lat];

export const map = L.map("viewer", {
  crs: L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(1, 0.5, 1, 0.5) }),
  center: [0, 0],
  zoom: 0,
  minZoom: -8,
  maxZoom: 4,
  zoomSnap: 0,
  zoomDelta: 0.5,
  wheelPxPerZoomLevel: 50,
  attributionControl: false,
  zoomControl: false,
  doubleClickZoom: false,
  boxZoom: false,
  keyboard: false,
});

// An <img> cannot send the token, so each tile is fetched.
const Tiles = L.GridLayer.extend({
  createTile({ x, y, z }, done) {
    const { key, sidePx } = this.options;
    const tile = make("div", { loading: new AbortController() });
    const { signal } = tile.loading;
    const load = async () => {
      const blob = await call("GET", `photos/${key}/tiles/${-1 - z}/${x}/${y}`, undefined, signal);
      const image = make("img", { src: URL.createObjectURL(blob), alt: "" });
      await image.decode().finally(() => URL.revokeObjectURL(image.src));
      image.style.width = `${(100 * image.naturalWidth) / sidePx}%`;
      image.style.height = `${(100 * image.naturalHeight) / sidePx}%`;
      tile.append(image);
      if (!signal.aborted) done(null, tile);
    };
    load().catch((error) => signal.aborted || notify(error.message));
    return tile;
  },
});

let tiles = null;
let bounds = null;

export function showPhoto({ key, size_px: [width, height], tiles: { side_px, levels } }) {
  tiles?.remove();
  bounds = L.latLngBounds([-0.5, -0.5], [height - 0.5, width - 0.5]);
  fitPhoto();
  // Tiles are shown at half their size, to be sharp at any zoom and on dense screens.
  const zooms = { minZoom: -levels, minNativeZoom: -levels, maxNativeZoom: -1 };
  tiles = new Tiles({ key, bounds, sidePx: side_px, tileSize: side_px / 2, ...zooms });
  tiles.on("tileunload", ({ tile }) => tile.loading.abort()).addTo(map);
}

export const fitPhoto = () => map.fitBounds(bounds, { animate: false, padding: [8, 8] });

export const fitPoints = (points) =>
  map.fitBounds(points.map(toLatLng), { animate: false, padding: [70, 70], maxZoom: 2 });

/** The nearest point that is on the photo. */
export function onPhoto(latLng) {
  const within = (value, low, high) => Math.min(Math.max(value, low), high);
  const [x, y] = toPoint(latLng);
  return [within(x, -0.5, bounds.getEast()), within(y, -0.5, bounds.getNorth())];
}

export const screenDistance = (a, b) =>
  map.project(toLatLng(a)).distanceTo(map.project(toLatLng(b)));

/** Text that keeps its size, `shift` screen pixels from a point. */
export function tag(point, text, className, shift = [0, 0]) {
  const icon = L.divIcon({
    html: make("span", {}, text),
    className: `tag ${className}`,
    iconSize: [0, 0],
    iconAnchor: shift.map((value) => -value),
  });
  return L.marker(toLatLng(point), { icon, interactive: false, keyboard: false });
}

// Marks have a dark rim to show on pale skin. A CSS shadow would halve the frame rate.
const RIM = { color: "#000", opacity: 0.45, interactive: false };

export function dot(point, fillColor, radius) {
  return L.circleMarker(toLatLng(point), { ...RIM, weight: 1, radius, fillColor, fillOpacity: 1 });
}

export function stroke(points, color, { closed = false, interactive = false } = {}) {
  const draw = closed ? L.polygon : L.polyline;
  const common = { smoothFactor: 0, fillOpacity: 0, bubblingMouseEvents: false };
  const styles = [
    { ...RIM, weight: 4 },
    { color, weight: 2, interactive },
  ];
  return L.featureGroup(styles.map((style) => draw(points.map(toLatLng), { ...common, ...style })));
}
