// A list of rows of one height, of which only those in view are in the DOM.

import {el, render} from './dom.js';
import {redraw} from './screen.js';

// Browsers cap an element's height. A longer list scrolls faster instead.
const MAX_HEIGHT_PX = 8_000_000;
const SPARE_ROWS = 6;

export class Rows {
  #count = 0;
  #inputs = [];
  #nodes = new Map();
  /** A jump draws only the rows in view. The scroll event that follows it brings the spare ones. */
  #jumped = false;

  constructor(viewport, rowHeight) {
    Object.assign(this, {viewport, rowHeight, sheet: el('div', {class: 'sheet'}), spacer: el('div')});
    viewport.append(this.sheet, this.spacer);
    viewport.style.setProperty('--row', `${rowHeight}px`);
    viewport.addEventListener('scroll', redraw);
    new ResizeObserver(redraw).observe(viewport);
  }

  get #height() { return Math.min(this.#count * this.rowHeight, MAX_HEIGHT_PX); }

  get #rowsPerPixel() {
    const visible = this.viewport.clientHeight;
    return this.#height < MAX_HEIGHT_PX ? 1 / this.rowHeight : (this.#count - visible / this.rowHeight) / (this.#height - visible);
  }

  /** The row at the top, with a fraction. */
  get top() { return this.viewport.scrollTop * this.#rowsPerPixel; }
  set top(row) {
    this.viewport.scrollTop = row / this.#rowsPerPixel;
    this.#jumped = true;
  }

  get visible() { return this.viewport.clientHeight / this.rowHeight; }

  set count(count) {
    this.#count = count;
    this.spacer.style.height = `${this.#height}px`;
  }

  reveal(row) {
    if (row < this.top) this.top = row;
    else if (row + 1 > this.top + this.visible) this.top = row + 1 - this.visible;
  }

  /** Draws the rows in view, anew only if one of inputs is not as it was. */
  draw(rowView, ...inputs) {
    const top = Math.min(this.top, Math.max(0, this.#count - this.visible));
    const spare = this.#jumped ? 0 : SPARE_ROWS;
    this.#jumped = false;
    const first = Math.max(0, Math.floor(top) - spare), end = Math.min(this.#count, Math.ceil(top + this.visible) + spare);
    this.sheet.style.top = `${Math.round(top / this.#rowsPerPixel - (top - first) * this.rowHeight)}px`;
    if (inputs.some((input, index) => input !== this.#inputs[index])) this.#nodes.clear();
    this.#inputs = inputs;
    render(this.sheet, Array.from({length: Math.max(0, end - first)}, (_, offset) => this.#nodes.get(first + offset) ?? rowView(first + offset)));
    this.#nodes = new Map([...this.sheet.children].map((node, offset) => [first + offset, node]));
  }
}
