// What the views share: state from the server, adding files, the sample, and errors.

import { coalesced, getJson, request } from "./api.js";
import { partsOf, showText } from "./dom.js";
import { FileList } from "./file-list.js";
import { counted } from "./format.js";
import { pickFiles } from "./intake.js";
import { Uploads } from "./uploads.js";

const POLL_MS = 250;
const RETRY_MS = 2000;
// Cameras and sonars write these beside their files, and nobody expects them to be read.
const SIDECARS = [".idx", ".xmp", ".aae", ".thm", ".lrv", ".db", ".ini"];

const suffixOf = (name) => name.match(/\.[^./]*$/)?.[0].toLowerCase() ?? "";

/** A view provides `rows()`, `draw()`, `addressFor(name)` and `filesAddress`, and may name its `preciousWork`. */
export class View {
  state = null;
  accept = "";
  #timer;

  constructor(name, setup) {
    this.name = name;
    this.setup = setup[name];
    this.root = document.querySelector(`[data-view="${name}"]`);
    this.link = document.querySelector(`nav [href="#${name}"]`);
    this.parts = partsOf(this.root);
    this.list = new FileList(this.parts.files);
    this.uploads = new Uploads(this, setup.limits);
    this.#on("[data-pick]", (button) => pickFiles(button.dataset.pick, this.accept, (files) => this.take(files)));
    this.#on("[data-sample]", (button) => this.#loadSample(button));
    this.#on("[data-clear]", () => this.clear());
  }

  refresh = coalesced(async () => {
    clearTimeout(this.#timer);
    const state = await getJson(`${this.name}/state`).catch(() => null);
    if (!state || state.busy) this.#timer = setTimeout(this.refresh, state ? POLL_MS : RETRY_MS);
    this.state = state ?? this.state;
    this.render();
  });

  render() {
    if (!this.state) return;
    const { welcome, bench, problem, count } = this.parts;
    const own = this.rows();
    const rows = [...this.uploads.rows(), ...own];
    const focusWasHere = this.root.contains(document.activeElement);
    const wasEmpty = bench.hidden;
    bench.hidden = !rows.length && problem.hidden;
    welcome.hidden = !bench.hidden;
    if (count) showText(count, own.length ? String(own.length) : "");
    this.link.classList.toggle("working", this.state.busy || this.uploads.busy);
    this.list.show(rows);
    this.draw();
    if (focusWasHere && wasEmpty !== bench.hidden) this.link.focus();
  }

  /** Asks the server for a change, and shows either the new state or why not. */
  async act(method, path, body, problem = this.parts.problem) {
    const error = await request(method, `${this.name}/${path}`, body).then(() => null, (error) => error);
    showText(problem, error?.message);
    await this.refresh();
    return !error;
  }

  /** A folder may hold anything. Files that were chosen one by one are each answered for. */
  take(files) {
    const suits = ({ file, name, inFolder }) => !inFolder || !file || this.setup.suffixes.includes(suffixOf(name));
    const wanted = files.filter(suits);
    const others = files.filter((each) => !suits(each) && !SIDECARS.includes(suffixOf(each.name)));
    if (!wanted.length) {
      const held = files.length ? `${counted(files.length, "file")}, but none of a kind that this view reads` : "no files";
      this.uploads.refuse(files[0]?.name.split("/")[0] ?? "The folder", `This folder holds ${held}.`);
    }
    this.send(wanted);
    if (wanted.length && others.length) {
      const kinds = [...new Set(others.map(({ name }) => suffixOf(name)))].slice(0, 4).join(" ");
      this.uploads.passOver(counted(others.length, "other file"), `Skipped ${kinds}`);
    }
    this.render();
  }

  send(files) {
    this.uploads.add(files);
  }

  allArrived() {}

  clear() {
    if (this.preciousWork && !confirm(`Clear everything, including ${this.preciousWork}?`)) return;
    this.uploads.clear();
    this.act("DELETE", this.filesAddress);
  }

  async #loadSample(button) {
    if (button.ariaBusy) return;
    button.ariaBusy = true;
    await this.act("POST", "sample");
    button.ariaBusy = null;
  }

  #on(selector, action) {
    for (const button of this.root.querySelectorAll(selector)) button.onclick = () => action(button);
  }
}
