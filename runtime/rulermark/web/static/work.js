// One photo's shapes and verdict, with undo. Every change is saved at once, and in order.

import { call } from "./api.js";
import { notify } from "./dom.js";

const RETRY_MS = 2000;

// Sizes come from the server alone, so a changed shape has none until it answers.
const unmeasured = ({ kind, name, points_px }) => ({ kind, name, points_px });

export class Work {
  #undone = [];
  #done = [];
  #typingIn = null;
  #edits = 0;
  #savedEdits = 0;
  #queue = Promise.resolve();
  #onChange;
  failure = null;
  selected = null;

  constructor(sheet, onChange) {
    this.#onChange = onChange;
    this.#take(sheet);
  }

  get path() {
    return `photos/${this.sheet.key}`;
  }
  get unsaved() {
    return this.#edits !== this.#savedEdits;
  }
  get canUndo() {
    return this.#done.length > 0;
  }
  get canRedo() {
    return this.#undone.length > 0;
  }

  add(kind, points_px) {
    if (this.shapes.length >= this.sheet.max_shapes) {
      return notify(`A photo takes ${this.sheet.max_shapes} shapes. Delete one first.`);
    }
    const word = kind === "line" ? "Line" : "Lesion";
    let number = 1;
    while (this.shapes.some(({ name }) => name === `${word} ${number}`)) number += 1;
    this.selected = this.shapes.length;
    this.#edit([...this.shapes, { kind, name: `${word} ${number}`, points_px }]);
  }

  reshape(index, points_px) {
    this.#edit(this.shapes.with(index, { ...unmeasured(this.shapes[index]), points_px }));
  }

  rename(index, name) {
    const shapes = this.shapes.with(index, { ...this.shapes[index], name: name.toWellFormed() });
    if (this.#typingIn === index)
      this.#save(shapes); // a name is one step to undo
    else this.#edit(shapes);
    this.#typingIn = index;
  }

  remove(index) {
    this.selected = null;
    this.#edit(this.shapes.toSpliced(index, 1));
  }

  select(index) {
    if (index === this.selected) return;
    this.selected = index;
    this.#onChange(this);
  }

  undo() {
    this.#travel(this.#done, this.#undone);
  }
  redo() {
    this.#travel(this.#undone, this.#done);
  }

  /** Giving the same verdict again takes it back. */
  judge(verdict) {
    this.verdict = verdict === this.verdict ? "unreviewed" : verdict;
    this.#save(this.shapes.map(unmeasured));
  }

  /** With null, the ruler is read afresh. */
  rescale(scale) {
    return this.#inTurn(async () => {
      const { revision } = this.sheet;
      this.sheet = await call("PUT", `${this.path}/scale`, { revision, scale });
      this.verdict = this.sheet.verdict;
      this.shapes = this.unsaved ? this.shapes.map(unmeasured) : this.sheet.shapes;
      this.#onChange(this);
    });
  }

  /** Takes in what another window may have saved. */
  refresh() {
    return this.#inTurn(async () => {
      const sheet = await call("GET", this.path);
      if (!this.unsaved && sheet.revision !== this.sheet.revision) this.#restart(sheet);
    });
  }

  /** Waits until what is on the screen is what an export would hold. */
  async settled() {
    await this.#queue;
    if (this.unsaved) throw new Error(`The work on ${this.sheet.name} is not saved yet.`);
  }

  #take(sheet) {
    Object.assign(this, { sheet, shapes: sheet.shapes, verdict: sheet.verdict });
  }

  #restart(sheet, done = []) {
    [this.#done, this.#undone, this.#typingIn, this.selected] = [done, [], null, null];
    this.#savedEdits = this.#edits;
    this.#take(sheet);
  }

  #edit(shapes) {
    this.#done.push(this.shapes);
    this.#undone = [];
    this.#save(shapes);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.shapes);
    if (from.at(-1).length !== this.shapes.length) this.selected = null;
    this.#save(from.pop().map(unmeasured));
  }

  #inTurn(task) {
    const turn = this.#queue.then(task);
    this.#queue = turn.catch(() => {});
    return turn;
  }

  #save(shapes) {
    [this.shapes, this.#typingIn] = [shapes, null];
    this.#edits += 1;
    this.#onChange(this);
    this.#inTurn(() => this.#send());
  }

  async #send() {
    if (!this.unsaved) return;
    const edits = this.#edits;
    const { revision } = this.sheet;
    const body = { revision, verdict: this.verdict, shapes: this.shapes.map(unmeasured) };
    try {
      this.sheet = await call("PUT", `${this.path}/work`, body);
      [this.#savedEdits, this.failure] = [edits, null];
      if (!this.unsaved) this.#take(this.sheet);
    } catch (error) {
      this.failure = error.message;
      setTimeout(() => this.#inTurn(() => this.#send()), RETRY_MS);
      if (error.status === 409) await this.#giveWay(error);
    } finally {
      this.#onChange(this);
    }
  }

  async #giveWay(conflict) {
    const sheet = await call("GET", this.path);
    const samePhoto = sheet.sha256 === this.sheet.sha256;
    this.#restart(sheet, samePhoto ? [this.shapes] : []);
    this.failure = null;
    notify(`${conflict.message} That is shown now.${samePhoto ? " Undo brings yours back." : ""}`);
  }
}
