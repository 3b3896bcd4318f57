// A card for each shape, with its name and sizes.

import { byId, make, sizeParts, terms } from "./dom.js";

const list = byId("shapes");
const EDITING = "Drag a point to move it. Double-click or hold one to delete it.";
let layout = null;

function card(work, { kind }, index, onSnap) {
  const button = (text, title, onclick) =>
    make("button", { className: "quiet", title, onclick }, text);
  const name = make("input", { ariaLabel: "Name", maxLength: 60, autocomplete: "off" });
  name.oninput = () => work.rename(index, name.value);
  name.addEventListener("keydown", ({ key }) => ["Enter", "Escape"].includes(key) && name.blur());
  const snap = button("Snap to edge", "S", () => onSnap(work, index));
  snap.hidden = kind !== "outline";
  const remove = button("Delete", "Delete", () => work.remove(index));
  return make(
    "li",
    { onclick: ({ target }) => target !== remove && work.select(index) },
    make("div", { className: "heading" }, name, snap, remove),
    make("dl"),
    make("p", { className: "warning" }),
    make("p", { className: "fine" }, EDITING),
  );
}

export function fillSizes(index, { sizes = {}, error = "" }) {
  const rows = Object.entries(sizes).map(([name, size]) => [name, ...sizeParts(size)]);
  list.children[index].querySelector("dl").replaceChildren(...terms(rows));
  list.children[index].querySelector(".warning").textContent = error;
}

/** Cards are kept while they can be, so that typing a name is not interrupted. */
export function showCards(work, onSnap) {
  const wanted = String([work.sheet.key, ...work.shapes.map(({ kind }) => kind)]);
  if (layout?.work !== work || layout.text !== wanted) {
    layout = { work, text: wanted };
    list.replaceChildren(...work.shapes.map((shape, index) => card(work, shape, index, onSnap)));
    list.children[work.selected]?.scrollIntoView({ block: "nearest" });
  }
  work.shapes.forEach((shape, index) => {
    const item = list.children[index];
    item.classList.toggle("selected", index === work.selected);
    const name = item.querySelector("input");
    if (name.value !== shape.name) name.value = shape.name;
    fillSizes(index, shape);
  });
}
