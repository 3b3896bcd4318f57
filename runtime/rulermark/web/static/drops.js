// Photos dropped on the page, or picked with its button.

import { call } from "./api.js";
import { byId, notify } from "./dom.js";

/** `onStart` is called first, and `onAdded` gets the keys of those that were photos. */
export function takeDrops(onStart, onAdded) {
  const main = document.querySelector("main");
  const add = async (files) => {
    const [keys, failures] = [[], []];
    onStart();
    for (const file of files) {
      byId("progress").textContent =
        `adding ${keys.length + failures.length + 1} of ${files.length}`;
      await call("POST", `photos?name=${encodeURIComponent(file.name)}`, file).then(
        ({ key }) => keys.push(key),
        (error) => failures.push(`${file.name}: ${error.message}`),
      );
    }
    await onAdded(keys);
    if (failures.length) notify(failures.slice(0, 8).join("\n"));
  };
  addEventListener("dragover", (event) => {
    event.preventDefault();
    main.classList.add("dropping");
  });
  addEventListener("dragleave", () => main.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    main.classList.remove("dropping");
    const { items, files } = event.dataTransfer;
    if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
      notify("Open the folder, and drop the photos that are in it.");
    } else {
      add([...files]);
    }
  });
  byId("add").onclick = () => byId("files").click();
  byId("files").onchange = ({ target }) => {
    add([...target.files]);
    target.value = "";
  };
}
