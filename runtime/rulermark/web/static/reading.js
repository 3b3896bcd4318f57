// The reading beside the photo: its facts and doubts, the verdict, and a scale set by hand.

import { byId, make, notify, terms } from "./dom.js";
import { showRulers } from "./rulers.js";
import { begin } from "./sketch.js";

export const VERDICTS = {
  unreviewed: ["Not checked", ""],
  accepted: ["Accepted", "good"],
  rejected: ["Rejected", "bad"],
};
let work = null;
let marked = null;

export function showReading(shown) {
  const { sheet, verdict } = shown;
  if (shown !== work) {
    marked = null;
    byId("by-hand").open = !sheet.scaled;
    byId("tick-form").reset();
  }
  work = shown;
  const [word, tone] = VERDICTS[verdict];
  Object.assign(byId("verdict"), { textContent: word, className: `badge ${tone}` });
  byId("check").hidden = byId("accept").disabled = !sheet.scaled;
  byId("advice").textContent = sheet.advice;
  byId("facts").replaceChildren(...terms(sheet.facts));
  byId("doubts").replaceChildren(...sheet.doubts.map((text) => make("li", {}, text)));
  byId("accept").ariaPressed = verdict === "accepted";
  byId("reject").ariaPressed = verdict === "rejected";
  byId("distance-form").hidden = !marked;
  byId("tick-form").hidden = Boolean(marked) || !(sheet.rulers.length || sheet.scale);
  showRulers(sheet, marked);
}

async function rescale(scale) {
  const asked = work;
  await asked.rescale(scale);
  if (asked !== work) return;
  marked = null;
  byId("by-hand").open = !work.sheet.scaled;
  showReading(work);
}

function onDistance(id, points) {
  byId(`${id}-form`).onsubmit = (event) => {
    event.preventDefault();
    const distance_mm = Number(byId(id).value.replace(",", "."));
    if (!(distance_mm > 0 && distance_mm < 10000))
      return notify("Give millimetres, as in 10 or 0.5.");
    rescale({ distance_mm, points_px: points() });
  };
}

onDistance("distance", () => marked);
onDistance("tick", () => null);
byId("reread").onclick = () => rescale(null);
byId("accept").onclick = () => work.judge("accepted");
byId("reject").onclick = () => work.judge("rejected");
byId("two-points").onclick = () =>
  begin("two-points", work, (points) => {
    marked = points;
    showReading(work);
    byId("distance-form").reset();
    byId("distance").focus();
  });
