// The position of a clicked place: as a chart plotter takes it, in decimal degrees, and on the grid.

import { getJson } from "../api.js";
import { element, iconButton } from "../dom.js";
import { degreesMinutes } from "../format.js";

export class Position {
  #asked = null;

  constructor(card, map) {
    Object.assign(this, { card, map });
    this.clear();
  }

  clear(text = "Pick any point for its position") {
    this.#mark(null);
    this.card.replaceChildren(element("span", { class: "hint" }, text));
  }

  async show(xy, crs) {
    this.#mark(xy);
    const place = await getJson(`mosaic/position?${new URLSearchParams({ east: xy[0], north: xy[1] })}`).catch((error) => error);
    if (this.#asked !== xy) return;
    if (place instanceof Error) return this.clear(place.message);
    const decimal = `${place.latitude.toFixed(6)}, ${place.longitude.toFixed(6)}`;
    const copy = element("button", { class: "link" }, "Copy");
    copy.hidden = !navigator.clipboard; // browsers withhold it from a page on another computer
    copy.onclick = () => navigator.clipboard.writeText(decimal).then(() => { copy.textContent = "Copied"; });
    this.card.replaceChildren(
      element("strong", {}, decimal),
      copy,
      iconButton("close", "Close the position", () => this.clear()),
      element("span", { class: "hint" }, `${degreesMinutes(place.latitude, "NS")}, ${degreesMinutes(place.longitude, "EW")} (WGS 84)`),
      element("span", { class: "hint" }, `${xy[0].toFixed(1)} E, ${xy[1].toFixed(1)} N (${crs})`),
    );
  }

  #mark(xy) {
    this.map.marker = this.#asked = xy;
    this.map.viewport.redraw();
  }
}
