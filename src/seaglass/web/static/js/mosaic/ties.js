// Looks at one tie's two patches, and rejects it or takes it back.

import { element, fill, setText } from "../dom.js";
import { counted, number } from "../format.js";

const ABOUT = "A tie is a patch of seabed that two passes both saw. If its two pictures show different places, reject it.";

export class TieInspector {
  #ranked = [];
  #id = null;

  constructor(view, map) {
    Object.assign(this, { view, map, parts: view.parts });
    const { inspect, previous, next, closeTie, reject, solve } = this.parts;
    inspect.onclick = () => {
      this.#step(1);
      next.focus();
    };
    previous.onclick = () => this.#step(-1);
    next.onclick = () => this.#step(1);
    closeTie.onclick = () => {
      this.select(null);
      inspect.focus();
    };
    reject.onclick = () => view.act(view.state.rejected.includes(this.#id) ? "DELETE" : "PUT", `rejected/${this.#id}`);
    solve.onclick = () => view.act("POST", "solve");
  }

  /** Those that shape the map, or were rejected, come first; the worst fit leads. */
  setTies(ties) {
    const isOutlier = (tie) => tie.status === "outlier";
    this.#ranked = [...ties].sort((a, b) => isOutlier(a) - isOutlier(b) || b.after_m - a.after_m);
  }

  select(tie) {
    this.#id = tie?.id ?? null;
    this.view.render();
    if (tie) this.parts.patches.scrollIntoView({ block: "nearest" });
  }

  draw({ result, rejected, busy }) {
    const { ties, stepper, rank, tieText, inspect, patches, reject, solve, rejections, rejectedCount, command } = this.parts;
    const index = this.#index();
    const tie = (this.map.tie = this.#ranked[index]);
    ties.hidden = !result || !this.#ranked.length;
    if (ties.hidden) return;
    const isRejected = rejected.includes(tie?.id);
    stepper.hidden = patches.hidden = this.parts.legend.hidden = reject.hidden = !tie;
    inspect.hidden = Boolean(tie);
    setText(rank, `${number(index + 1)} of ${number(this.#ranked.length)}`);
    setText(tieText, tie ? describe(tie, isRejected) : ABOUT);
    setText(reject, isRejected ? "Use this tie" : "Reject this tie");
    solve.hidden = this.parts.unsolved.hidden = !result.ties_changed;
    solve.ariaBusy = busy;
    solve.disabled = busy;
    rejections.hidden = !rejected.length;
    setText(rejectedCount, `${counted(rejected.length, "tie")} rejected.`);
    setText(command, result.command);
    fill(patches, [result.id, tie?.id], () => (tie?.lines ?? []).map((line, end) => element("figure", {},
      element("img", { src: `api/mosaic/ties/${tie.id}/${end}?${result.id}`, alt: `The seabed at the tie, as ${line} saw it` }),
      element("figcaption", { class: "hint" }, line.replace(/#1$/, "").replace(/#(\d+)$/, ", line $1")))));
  }

  #index() {
    return this.#id ? this.#ranked.findIndex(({ id }) => id === this.#id) : -1;
  }

  #step(by) {
    const tie = this.#ranked.at((this.#index() + by) % this.#ranked.length);
    this.map.goTo(tie);
    this.select(tie);
  }
}

function describe({ status, before_m: before, after_m: after }, isRejected) {
  const fate = isRejected ? "Rejected." : { used: "In use.", outlier: "Set aside as false.", rejected: "Taken back." }[status];
  return `${fate} Gap: ${number(before, 1)} m before, ${number(after, 1)} m now.`;
}
