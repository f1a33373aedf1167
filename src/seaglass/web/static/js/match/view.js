// Match: two images, a method, and the verdict.

import { element, facts, fill, setPlaceholder, setText } from "../dom.js";
import { methodName, number, sentence } from "../format.js";
import { describeJob, isActive, progressBar, shareOf } from "../progress.js";
import { View } from "../view.js";
import { MatchStage } from "./stage.js";

export class MatchView extends View {
  filesAddress = "images";
  #sides = []; // for the files on their way

  constructor(setup) {
    super("match", setup);
    const { method, again, swap, progress } = this.parts;
    this.stage = new MatchStage(this.parts);
    method.append(...this.setup.methods.map(({ name }) => element("option", { value: name }, methodName(name))));
    method.onchange = again.onclick = () => this.allArrived();
    swap.onclick = () => this.act("POST", "swap");
    this.showProgress = progressBar(progress, () => this.act("POST", "cancel"));
  }

  /** Two files replace both images. One fills the empty place, or else replaces B. */
  send(files) {
    if (files.length > 2) {
      this.uploads.refuse(`${number(files.length)} files`, "Matching takes two images. For many sonar logs, use the Mosaic view.");
      return;
    }
    this.uploads.clear();
    this.#sides = files.length === 2 ? ["a", "b"] : [];
    super.send(files);
  }

  addressFor() {
    return `match/images/${this.#sides.shift() ?? (this.state.images.a ? "b" : "a")}`;
  }

  allArrived() {
    this.act("POST", "start", { method: this.parts.method.value });
  }

  rows() {
    return Object.entries(this.state.images).sort().map(([side, { id, name, width, height }]) => ({
      key: id,
      name,
      thumbnail: `api/match/images/${side}/thumbnail?${id}`,
      detail: `Image ${side.toUpperCase()} · ${width} × ${height}`,
      remove: () => this.act("DELETE", `images/${side}`),
    }));
  }

  draw() {
    const { method, summary, verdict, again, more, downloads, placeholder } = this.parts;
    const { images, job, result } = this.state;
    const [count, adding] = [Object.keys(images).length, this.uploads.busy];
    if (this.shownMethod !== this.state.method) method.value = this.shownMethod = this.state.method;
    setText(summary, sentence(this.setup.methods.find(({ name }) => name === method.value).summary));
    this.showProgress(isActive(job) && describeJob(job), job && shareOf(job));
    again.hidden = count < 2 || isActive(job) || Boolean(result) || adding;
    more.hidden = count === 2;
    this.parts.swap.hidden = count < 2;
    downloads.hidden = !result?.found;
    fill(verdict, [count, adding, job?.id, job?.state], () => {
      if (result) return result.found ? found(result) : notFound(result);
      if (job?.error) return [element("p", { class: "problem" }, job.error)];
      if (job?.state === "cancelled") return [element("p", { class: "hint" }, "Cancelled.")];
      const needed = ["Add two images of the same seabed.", "Add the second image."][count];
      return [!job && element("p", {}, adding ? "Reading the images…" : needed)];
    });
    setPlaceholder(placeholder, count ? "" : adding ? "Reading" : "Add two sonar images.", adding && !count);
    this.stage.show(this.state);
  }
}

function found({ confidence, inliers, candidates, turn_deg: turn, scale, affine: [[xx, xy], [yx, yy]] }) {
  const strong = confidence >= 0.75;
  return [
    element("h2", { class: strong ? "good" : "poor" }, strong ? "These match" : "These seem to match"),
    facts([
      ["Confidence", number(confidence, 2)],
      ["Points that agree", `${number(inliers)} of ${number(candidates)}`],
      ["B is turned by", `${number(turn, 1)}°${xx * yy < xy * yx ? ", and mirrored" : ""}`],
      ["B’s scale", `${number(scale, 2)} ×`],
    ]),
    element("p", { class: "hint" }, "Confidence runs from 0.5 to 1. Swipe or blink to check by eye: objects should stay put, though their shadows may change sides."),
  ];
}

function notFound({ reason }) {
  return [
    element("h2", { class: "poor" }, "No match"),
    element("p", {}, sentence(reason)),
  ];
}
