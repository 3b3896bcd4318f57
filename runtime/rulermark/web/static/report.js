// The one-page report of a photo.

import { call } from "./api.js";
import { byId, make, sizeParts, table, terms } from "./dom.js";
import { VERDICTS } from "./reading.js";

const COLUMNS = ["Length", "Width", "Area", "Perimeter"];
const LONG_TABLE = 8;

function sizesTable(shapes) {
  const cells = ({ sizes, error }) =>
    error
      ? [make("td", { colSpan: COLUMNS.length }, error)]
      : COLUMNS.map((name) => make("td", {}, ...(sizes[name] ? sizeParts(sizes[name]) : [])));
  const rows = shapes.map((shape) => [shape.name, ...cells(shape)]);
  const className = shapes.length > LONG_TABLE ? "long" : "";
  return Object.assign(table(["Name", ...COLUMNS], rows), { className, hidden: !rows.length });
}

export async function showReport({ path, sheet }) {
  const src = URL.createObjectURL(await call("GET", `${path}/overlay`));
  const picture = make("img", { src, alt: "The photo, with its ruler and measurements" });
  await picture.decode();
  byId("report-dialog").onclose = () => URL.revokeObjectURL(src);
  const [verdict, tone] = VERDICTS[sheet.verdict];
  const date = new Date().toLocaleDateString("en-GB", { dateStyle: "long" });
  const facts = [["Photo", sheet.name], ["Printed", date], ...sheet.facts];
  const notes = ["plane-note", "intended-use"].map((id) => byId(id).textContent).join(" ");
  const blanks = ["Patient", "Date of photo", "Signed"].map((text) => make("span", {}, text));
  byId("report-sheet").replaceChildren(
    make(
      "div",
      { className: "heading" },
      make("h2", {}, "Lesion measurements"),
      make("span", { className: `badge ${tone}` }, `Reading: ${verdict.toLowerCase()}`),
    ),
    make("dl", {}, ...terms(facts)),
    make("p", { className: "warning" }, sheet.advice ?? sheet.doubts.join(" ")),
    picture,
    sizesTable(sheet.shapes),
    make("div", { className: "blanks" }, ...blanks),
    make(
      "p",
      { className: "fine" },
      `${notes} Made with rulermark. Photo SHA-256: ${sheet.sha256}`,
    ),
  );
  byId("report-dialog").showModal();
}
