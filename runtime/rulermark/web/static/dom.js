// Elements are built here and never from strings of HTML, so that a name stays text.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const terms = (pairs) =>
  pairs.flatMap(([term, ...parts]) => [make("dt", {}, term), make("dd", {}, ...parts)]);

export const sizeParts = (size) => [
  make("b", {}, size.value),
  " ",
  make("small", { title: "95 % interval" }, size.interval),
];

export function table(headings, rows) {
  const head = make("tr", {}, ...headings.map((text) => make("th", {}, text)));
  const body = rows.map(([name, ...cells]) => make("tr", {}, make("th", {}, name), ...cells));
  return make("table", {}, make("thead", {}, head), make("tbody", {}, ...body));
}

let noticeTimer;

export function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), 9000);
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
