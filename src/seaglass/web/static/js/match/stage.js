// Two sonar images: side by side with their matches, or one over the other to swipe or blink.

import { Divider } from "../divider.js";
import { loadImage, segments } from "../dom.js";
import { addCircle, Viewport } from "../viewport.js";

const MODES = { matches: "Matches", swipe: "Swipe", blink: "Blink" };
const BLINK_MS = 600;
const MOST_LINES = 24;

export class MatchStage {
  #chosen = "matches";
  #mode = null;
  #images = {};
  #result = null;
  #pictures = new Map(); // by address; null while loading
  #addresses = {};
  #corners = {};
  #blinking = null;
  #showsB = false;

  constructor(parts) {
    this.parts = parts;
    this.viewport = new Viewport(parts.canvas, { onDraw: (context) => this.#draw(context), onResize: () => this.#arrange() });
    this.divider = new Divider(parts.frame, "A and B", { onMove: () => this.viewport.redraw() });
    this.checkMode = segments(parts.modes, MODES, (mode) => {
      this.#chosen = mode;
      this.#update();
    });
  }

  show({ images, result, job }) {
    const addresses = Object.fromEntries(Object.entries(images).map(([side, { id }]) => [side, `api/match/images/${side}/picture?${id}`]));
    if (result?.found) addresses.overlay = `api/match/results/overlay?${job.id}`;
    if (this.#mode && JSON.stringify(addresses) === JSON.stringify(this.#addresses)) return;
    const otherImages = addresses.a !== this.#addresses.a || addresses.b !== this.#addresses.b;
    [this.#images, this.#result, this.#addresses] = [images, result?.found ? result : null, addresses];
    this.#pictures = new Map(Object.values(addresses).map((address) => [address, this.#pictures.get(address) ?? this.#load(address)]));
    this.#update(otherImages);
  }

  #load(address) {
    const arrived = (image) => {
      if (this.#pictures.has(address)) this.#pictures.set(address, image);
      this.viewport.redraw();
    };
    loadImage(address).then(arrived, () => {}); // it fails only if it has been replaced
    return null;
  }

  #update(refit = false) {
    const mode = this.#result ? this.#chosen : "matches";
    refit ||= (mode === "matches") !== (this.#mode === "matches");
    this.#mode = mode;
    this.checkMode(mode);
    for (const input of this.parts.modes.querySelectorAll("input")) input.disabled = !this.#result;
    this.viewport.hidden = !this.#images.a && !this.#images.b;
    this.divider.handle.hidden = mode !== "swipe";
    clearInterval(this.#blinking);
    if (mode === "blink") {
      this.#blinking = setInterval(() => {
        this.#showsB = !this.#showsB;
        this.viewport.redraw();
      }, BLINK_MS);
    }
    this.#arrange();
    if (refit) this.viewport.fit();
    this.viewport.redraw();
  }

  /** B goes beside A or below it, whichever shows them larger. */
  #arrange() {
    const none = { width: 1, height: 1 };
    const [a, b] = [this.#images.a ?? none, this.#images.b ?? none];
    const gap = 0.05 * Math.max(a.width, a.height, b.width, b.height);
    const beside = { size: [a.width + gap + b.width, Math.max(a.height, b.height)], b: [a.width + gap, 0] };
    const below = { size: [Math.max(a.width, b.width), a.height + gap + b.height], b: [0, a.height + gap] };
    const zoom = ({ size }) => Math.min(this.viewport.width / size[0], this.viewport.height / size[1]);
    const layout = this.#mode !== "matches" ? { size: [a.width, a.height] } : zoom(beside) >= zoom(below) ? beside : below;
    this.#corners = { a: [0, 0], overlay: [0, 0], b: layout.b };
    this.viewport.setWorld([0, 0, ...layout.size], 1);
  }

  #draw(context) {
    const { leftTag, rightTag } = this.parts;
    const mode = this.#mode;
    leftTag.hidden = rightTag.hidden = mode !== "swipe";
    this.#drawPicture(context, "a");
    if (mode === "matches") {
      this.#drawPicture(context, "b");
      if (this.#result) this.#drawMatches(context);
      for (const side of Object.keys(this.#images)) this.#drawLetter(context, side);
    } else if (mode === "swipe" || this.#showsB) {
      const { width, height } = this.viewport;
      context.rect(mode === "swipe" ? this.divider.share * width : 0, 0, width, height);
      context.clip();
      // Where B saw nothing, A is dimmed, so that it is not taken for agreement.
      context.fillStyle = "#071015c8";
      context.fillRect(0, 0, width, height);
      this.#drawPicture(context, "overlay");
    }
    if (mode === "blink") this.#drawLetter(context, "a", this.#showsB ? "b" : "a");
  }

  #drawPicture(context, name) {
    const picture = this.#pictures.get(this.#addresses[name]);
    const size = this.#images[name === "overlay" ? "a" : name];
    if (picture) context.drawImage(picture, ...this.viewport.screenBox(...this.#corners[name], size.width, size.height));
  }

  #drawLetter(context, side, letter = side) {
    const [x, y] = this.viewport.toScreen(this.#corners[side]).map((px) => (this.#mode === "blink" ? Math.max(px, 0) : px));
    context.beginPath();
    context.roundRect(x + 8, y + 8, 28, 24, 8);
    context.fillStyle = "#0b161be0";
    context.fill();
    Object.assign(context, { fillStyle: "#e8f2f4", font: "600 13px Inter, system-ui", textAlign: "center" });
    context.fillText(letter.toUpperCase(), x + 22, y + 25);
  }

  /** A match has the same colour in both images, and a few are joined by lines. */
  #drawMatches(context) {
    const { points } = this.#result;
    const dot = this.viewport.width < 600 ? 1 : 1.6;
    const heights = points.map((point) => point[1]);
    const [top, bottom] = [Math.min(...heights), Math.max(...heights)];
    const place = (side, x, y) => this.viewport.toScreen([this.#corners[side][0] + x + 0.5, this.#corners[side][1] + y + 0.5]);
    points.forEach(([xa, ya, xb, yb], rank) => {
      const ends = [place("a", xa, ya), place("b", xb, yb)];
      context.fillStyle = context.strokeStyle = `hsl(${190 - (170 * (ya - top)) / (bottom - top || 1)} 90% 62%)`;
      context.beginPath();
      for (const end of ends) addCircle(context, end, dot * (rank < MOST_LINES ? 2.5 : 1));
      context.fill();
      if (rank >= MOST_LINES) return;
      context.beginPath();
      for (const end of ends) context.lineTo(...end);
      context.stroke();
    });
  }
}
