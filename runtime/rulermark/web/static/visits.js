// One lesion at two visits, side by side at one scale.

import { call, newestOnly } from "./api.js";
import { byId, make, sizeParts, table } from "./dom.js";
import { VERDICTS } from "./reading.js";

const choices = [byId("earlier"), byId("later")];
const cell = (size) => make("td", {}, ...sizeParts(size));
const warning = (text) => make("p", { className: "warning" }, text);

function comparison({ visits, changes, note, jpeg }) {
  const rows = changes.map(({ name, difference, percent, exceeds_error }, index) => [
    name,
    ...visits.map(({ sizes }) => cell(sizes[index])),
    cell(difference),
    cell(percent),
    make("td", {}, `${exceeds_error ? "Exceeds" : "Within"} the measuring error`),
  ]);
  const headings = visits.map(({ verdict }, n) => `${n + 1}. ${VERDICTS[verdict][0]}`);
  return [
    make("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: "Both visits, at one scale" }),
    table(["Reading", ...headings, "Change", "", ""], rows),
    make("p", { className: "fine" }, `${note} ${byId("plane-note").textContent}`),
  ];
}

const update = newestOnly(async () => {
  const [earlier, later] = choices.map(({ value }) => value);
  byId("visits").replaceChildren();
  const parts =
    earlier === later
      ? [warning("Outline the lesion on a photo from each visit, and then choose both here.")]
      : await call("GET", `visits/${earlier}/${later}`).then(comparison, (e) => [
          warning(e.message),
        ]);
  byId("visits").replaceChildren(...parts);
});

/** It starts from the open photo, and from an outline of the same name on another. */
export function showVisits(photos, openKey) {
  const lesions = photos
    .toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }))
    .filter(({ verdict }) => verdict !== "rejected")
    .flatMap((photo) => photo.outlines.map((name, number) => ({ photo, name, number })));
  const first = lesions.find(({ photo }) => photo.key === openKey) ?? lesions[0];
  const others = lesions.filter(({ photo }) => photo !== first.photo);
  const second = others.find(({ name }) => name === first.name) ?? others[0] ?? first;
  const pair = [first, second].map((lesion) => lesions.indexOf(lesion)).sort((a, b) => a - b);
  choices.forEach((choice, side) => {
    const options = lesions.map(
      ({ photo, name, number }) => new Option(`${photo.name}: ${name}`, `${photo.key}/${number}`),
    );
    choice.replaceChildren(...options);
    Object.assign(choice, { selectedIndex: pair[side], onchange: update });
  });
  byId("visits-dialog").showModal();
  return update();
}
