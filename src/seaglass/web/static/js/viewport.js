// A canvas that pans and zooms by mouse, touch and keyboard. Its world has x right and y down.

import { element, iconButton } from "./dom.js";

const CLICK_PX = 5;
const MARGIN_PX = 16;
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_KEYS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export class Viewport {
  width = 0;
  height = 0;
  centre = [0, 0];
  scale = 1; // CSS pixels for one unit of the world
  #bounds = [0, 0, 1, 1];
  #finest = 1;
  #fitted = true;
  #scheduled = false;
  #pointers = new Map();
  #travel = 0;

  /** `onDraw` gets a context in CSS pixels, and `onPick` a point of the world. */
  constructor(canvas, { onDraw, onPick = () => {}, onResize = () => {} }) {
    Object.assign(this, { canvas, onDraw, onPick });
    canvas.tabIndex = 0;
    canvas.role = "application";
    canvas.ariaDescription = "Arrow keys pan, plus and minus zoom, and 0 shows everything.";
    this.buttons = element("div", { class: "zoom" },
      iconButton("plus", "Zoom in", () => this.#zoom(1.5)),
      iconButton("minus", "Zoom out", () => this.#zoom(1 / 1.5)),
      iconButton("fit", "Show everything", () => this.fit()));
    canvas.after(this.buttons);
    this.#listen();
    new ResizeObserver(() => {
      if (!canvas.clientWidth) return;
      [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
      onResize();
      if (this.#fitted) this.fit();
      this.redraw();
    }).observe(canvas);
  }

  set hidden(hidden) {
    this.canvas.hidden = this.buttons.hidden = hidden;
  }

  /** [left, top, right, bottom] of what there is to see, and the size of its finest detail. */
  setWorld(bounds, finest) {
    [this.#bounds, this.#finest] = [bounds, finest];
  }

  fit() {
    const [left, top, right, bottom] = this.#bounds;
    this.lookAt([(left + right) / 2, (top + bottom) / 2], this.#fitScale());
    this.#fitted = true;
  }

  lookAt([x, y], scale) {
    const [left, top, right, bottom] = this.#bounds;
    this.centre = [clamp(x, left, right), clamp(y, top, bottom)];
    this.scale = scale;
    this.#fitted = false;
    this.redraw();
  }

  toScreen([x, y]) {
    return [(x - this.centre[0]) * this.scale + this.width / 2, (y - this.centre[1]) * this.scale + this.height / 2];
  }

  toWorld([x, y]) {
    return [(x - this.width / 2) / this.scale + this.centre[0], (y - this.height / 2) / this.scale + this.centre[1]];
  }

  /** [x, y, width, height] on the screen, on whole device pixels so that tiles leave no seams. */
  screenBox(x, y, width, height) {
    const snap = (value) => Math.round(value * devicePixelRatio) / devicePixelRatio;
    const [left, top, right, bottom] = [...this.toScreen([x, y]), ...this.toScreen([x + width, y + height])].map(snap);
    return [left, top, right - left, bottom - top];
  }

  redraw() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame(() => {
      this.#scheduled = false;
      if (!this.width) return;
      // Setting the size also clears the canvas.
      this.canvas.width = Math.round(this.width * devicePixelRatio);
      this.canvas.height = Math.round(this.height * devicePixelRatio);
      const context = this.canvas.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      context.imageSmoothingQuality = "medium";
      this.onDraw(context);
    });
  }

  #fitScale() {
    const [left, top, right, bottom] = this.#bounds;
    const room = (size) => Math.max(size - 2 * MARGIN_PX, 1);
    return Math.min(room(this.width) / (right - left), room(this.height) / (bottom - top));
  }

  #pan(right, down) {
    this.lookAt([this.centre[0] - right / this.scale, this.centre[1] - down / this.scale], this.scale);
  }

  #zoom(factor, about = [this.width / 2, this.height / 2]) {
    const fit = this.#fitScale();
    const scale = clamp(this.scale * factor, fit / 2, Math.max(12 / this.#finest, fit));
    const held = this.toWorld(about);
    this.lookAt(held.map((value, axis) => value + (this.centre[axis] - value) * this.scale / scale), scale);
  }

  #listen() {
    const { canvas } = this;
    const place = (event) => [event.offsetX, event.offsetY];
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.#travel = this.#pointers.size ? Infinity : 0;
      this.#pointers.set(event.pointerId, place(event));
    };
    canvas.onpointermove = (event) => {
      const [was, now] = [this.#pointers.get(event.pointerId), place(event)];
      if (!was || (this.#travel += distance(was, now)) < CLICK_PX) return;
      const other = [...this.#pointers.values()].find((point) => point !== was);
      this.#pointers.set(event.pointerId, now);
      this.#pan(...now.map((value, axis) => (value - was[axis]) / this.#pointers.size));
      if (other) this.#zoom(distance(now, other) / (distance(was, other) || 1), now.map((value, axis) => (value + other[axis]) / 2));
    };
    canvas.onpointerup = (event) => {
      if (this.#pointers.delete(event.pointerId) && this.#travel < CLICK_PX) this.onPick(this.toWorld(place(event)));
    };
    canvas.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    canvas.ondblclick = (event) => this.#zoom(2, place(event));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      // A pinch on a touchpad arrives as small turns of the wheel, with Ctrl.
      const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 4 : 1);
      this.#zoom(Math.exp(-clamp(pixels, -200, 200) / 400), place(event));
    }, { passive: false });
    canvas.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in PAN_KEYS) this.#pan(...PAN_KEYS[event.key].map((way) => way * (event.shiftKey ? 4 : 50)));
      else if (event.key in ZOOM_KEYS) this.#zoom(ZOOM_KEYS[event.key]);
      else if (event.key === "0") this.fit();
      else if (event.key === "Enter") this.onPick(this.centre);
      else return;
      event.preventDefault();
    };
  }
}

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export function addCircle(context, [x, y], radius) {
  context.moveTo(x + radius, y);
  context.arc(x, y, radius, 0, 2 * Math.PI);
}
