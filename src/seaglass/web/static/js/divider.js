// The line that is dragged across two pictures. It sets --split on its parent.

import { element, icon } from "./dom.js";

const KEY_STEPS = { ArrowLeft: -0.02, ArrowDown: -0.02, ArrowRight: 0.02, ArrowUp: 0.02, PageDown: -0.2, PageUp: 0.2, Home: -1, End: 1 };

export class Divider {
  /** With `anywhere`, a drag may start at any point of the parent. */
  constructor(parent, label, { anywhere = false, onMove = () => {} } = {}) {
    Object.assign(this, { parent, onMove });
    this.handle = element("div", { class: "divider", role: "slider", tabindex: 0, "aria-label": label }, icon("sideways"));
    parent.append(this.handle);
    this.#set(0.5);

    const surface = anywhere ? parent : this.handle;
    const follow = (event) => {
      const box = parent.getBoundingClientRect();
      this.#move((event.clientX - box.left) / box.width);
    };
    surface.onpointerdown = (event) => {
      surface.setPointerCapture(event.pointerId);
      if (event.pointerType !== "touch") follow(event); // a finger may be about to scroll
    };
    surface.onpointermove = (event) => surface.hasPointerCapture(event.pointerId) && follow(event);
    this.handle.onkeydown = (event) => {
      if (!(event.key in KEY_STEPS)) return;
      event.preventDefault();
      this.#move(this.share + KEY_STEPS[event.key]);
    };
  }

  #move(share) {
    this.#set(Math.min(Math.max(share, 0), 1));
    this.onMove();
  }

  #set(share) {
    this.share = share;
    this.handle.ariaValueNow = Math.round(share * 100);
    this.parent.style.setProperty("--split", `${share * 100}%`);
  }
}
