// Draws a GeoTIFF from tiles, fetching only those in view.

import { loadImage } from "../dom.js";
import { clamp } from "../viewport.js";

const MOST_KEPT = 300;
const MOST_LOADING = 4;

export class Tiles {
  #kept = new Map(); // by address, the least recently used first; null if it is not there yet
  #loading = 0;

  constructor(viewport, tilePx) {
    Object.assign(this, { viewport, tilePx });
  }

  /** With no context, the tiles are only fetched. */
  draw(context, chart) {
    const { viewport, tilePx } = this;
    const { bounds: [west, , , north], resolution_m: cell, width, height } = chart;
    const coarsest = Math.max(Math.ceil(Math.log2(Math.max(width, height) / tilePx)), 0);
    const level = clamp(Math.floor(-Math.log2(viewport.scale * cell * devicePixelRatio)), 0, coarsest);
    const span = tilePx * 2 ** level;
    const tileAt = (point) => {
      const [x, y] = viewport.toWorld(point);
      return [clamp((x - west) / cell, 0, width - 1), clamp((y + north) / cell, 0, height - 1)].map((px) => Math.floor(px / span));
    };
    const [[left, top], [right, bottom]] = [tileAt([0, 0]), tileAt([viewport.width, viewport.height])];
    const boxOf = (size, column, row) => viewport.screenBox(
      west + column * size * cell, row * size * cell - north,
      Math.min(size, width - column * size) * cell, Math.min(size, height - row * size) * cell);

    this.#tile(chart.id, coarsest, 0, 0, true);
    for (let row = top; row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        // Until a tile arrives, the part of a coarser one stands in.
        for (let up = 0; level + up <= coarsest; up++) {
          const image = this.#tile(chart.id, level + up, column >> up, row >> up, up === 0);
          if (!context) break;
          if (!image) continue;
          context.save();
          context.beginPath();
          context.rect(...boxOf(span, column, row));
          context.clip();
          context.drawImage(image, ...boxOf(span * 2 ** up, column >> up, row >> up));
          context.restore();
          break;
        }
      }
    }
  }

  #tile(id, level, column, row, fetch) {
    const address = `api/mosaic/layers/${id}/tiles/${level}/${column}/${row}`;
    const image = this.#kept.get(address);
    if (this.#kept.delete(address)) this.#kept.set(address, image);
    else if (fetch && this.#loading < MOST_LOADING) this.#load(address);
    return image;
  }

  async #load(address) {
    this.#kept.set(address, null);
    this.#loading++;
    this.#kept.set(address, await loadImage(address).catch(() => null));
    this.#loading--;
    while (this.#kept.size > MOST_KEPT) this.#kept.delete(this.#kept.keys().next().value);
    this.viewport.redraw();
  }
}
