// The before and after of one picture.
//
// A correction is linear in its strength. So the server draws a few strengths, and those between
// are a fade from one to the next, which follows the slider without a request.

import { coalesced, request } from "../api.js";
import { Divider } from "../divider.js";
import { loadImage, setPlaceholder } from "../dom.js";

const STEP = 0.25;
const SLOW_MS = 250; // after which the stage says that it is working

export class Compare {
  #wanted = null;
  #waiting = false;
  #images = new Map(); // by address; an Error where one failed

  constructor(parts, maxStrength) {
    this.parts = parts;
    this.steps = Array.from({ length: Math.ceil(maxStrength / STEP) + 1 }, (_, step) => step);
    new Divider(parts.compare, "Before and after", { anywhere: true });
  }

  /** {id, at, method, strength}, or null for nothing. */
  show(wanted) {
    this.#wanted = wanted;
    this.#waiting = Boolean(wanted);
    this.#draw();
    this.#fetchMissing();
  }

  #address(step) {
    const { id, at, method } = this.#wanted;
    // The original is the same by any method.
    return `photos/files/${id}/preview?${new URLSearchParams(step ? { at, method, strength: step * STEP } : { at, strength: 0 })}`;
  }

  #neededSteps() {
    const place = this.#wanted.strength / STEP;
    return [...new Set([0, Math.floor(place), Math.ceil(place)])];
  }

  /** The last picture stays until all of the next one has come. */
  #draw() {
    const { compare, before, after, stage, placeholder } = this.parts;
    if (!this.#wanted) {
      compare.hidden = true;
      return;
    }
    const images = this.steps.map((step) => this.#images.get(this.#address(step)));
    const failure = this.#neededSteps().map((step) => images[step]).find((image) => image instanceof Error);
    // Until the nearest two have come, the fade runs between others.
    const place = this.#wanted.strength / STEP;
    const held = this.steps.filter((step) => images[step] instanceof Image);
    const [below, above] = [held.findLast((step) => step <= place), held.find((step) => step >= place)];
    if (!failure && (held[0] !== 0 || above === undefined)) return;
    this.#waiting = false;
    setPlaceholder(placeholder, failure?.message ?? "");
    compare.hidden = Boolean(failure);
    if (failure) return;

    const [original] = images;
    if (before.firstChild !== original) before.replaceChildren(original);
    stage.style.setProperty("--shape", original.naturalWidth / original.naturalHeight);
    for (const old of [...after.children]) if (!images.includes(old)) old.remove();
    for (const step of held.slice(1)) {
      const image = images[step];
      if (!image.isConnected) after.append(image);
      image.style.zIndex = step;
      image.style.opacity = step === below ? 1 : step === above ? (place - below) / (above - below) : 0;
    }
    after.ariaLabel = `The restored picture, at ${Math.round(this.#wanted.strength * 100)}%`;
  }

  #fetchMissing = coalesced(async () => {
    const missing = (steps) => steps.map((step) => this.#address(step)).filter((address) => !this.#images.has(address));
    while (this.#wanted && missing(this.steps).length) {
      const needed = missing(this.#neededSteps());
      const slow = setTimeout(() => this.#waiting && setPlaceholder(this.parts.placeholder, "Working", true), SLOW_MS);
      const addresses = needed.length ? needed : missing(this.steps).slice(-1);
      const kept = this.steps.map((step) => this.#address(step));
      const images = await Promise.all(addresses.map((address) => fetchImage(address).catch((error) => error)));
      clearTimeout(slow);
      addresses.forEach((address, index) => this.#images.set(address, images[index]));
      for (const [address, image] of this.#images) {
        if (kept.includes(address)) continue;
        this.#images.delete(address);
        URL.revokeObjectURL(image.src);
      }
      this.#draw();
    }
  });
}

async function fetchImage(path) {
  const image = await loadImage(URL.createObjectURL(await (await request("GET", path)).blob()));
  return Object.assign(image, { alt: "", draggable: false });
}
