// Photos and video: a method and a strength for each file, and downloads at full size.

import { download } from "../api.js";
import { segments, setPlaceholder, setText, showText } from "../dom.js";
import { bytes, clock, counted, methodName, number, sentence } from "../format.js";
import { isActive, progressBar, shareOf } from "../progress.js";
import { View } from "../view.js";
import { PhotoStage } from "./stage.js";

export class PhotosView extends View {
  filesAddress = "files";
  #selected = sessionStorage.getItem("selected");
  #choices = JSON.parse(sessionStorage.getItem("choices")) ?? {}; // by id
  #awaited = new Set(); // ids to download as each is ready
  #batch = null; // ids to download together

  constructor(setup) {
    super("photos", setup);
    const { methods, strength, everywhere, download, downloadAll, progress } = this.parts;
    this.accept = ["image/*", "video/*", ...this.setup.suffixes].join();
    this.stage = new PhotoStage(this.parts, this.setup.max_strength, () => this.render());
    const labels = Object.fromEntries(this.setup.methods.map(({ name }) => [name, methodName(name)]));
    this.checkMethod = segments(methods, labels, (method) => this.#choose([this.#file], { method }));
    strength.max = this.setup.max_strength;
    strength.oninput = () => this.#choose([this.#file], { strength: strength.valueAsNumber });
    everywhere.onclick = () => this.#choose(this.state.files, this.#choiceFor(this.#file));
    download.onclick = () => this.#downloadOne(this.#file);
    downloadAll.onclick = () => this.#downloadAll();
    this.showProgress = progressBar(progress, () => this.#cancel());
  }

  get #file() {
    return this.state.files.find(({ id }) => id === this.#selected) ?? this.state.files[0];
  }

  get preciousWork() {
    return this.state.files.some(({ video, made_with: made }) => video && made) && "the restored video";
  }

  addressFor() {
    return "photos/files";
  }

  rows() {
    const selected = this.#file;
    return this.state.files.map((file) => ({
      key: file.id,
      name: file.name,
      thumbnail: `api/photos/files/${file.id}/thumbnail`,
      detail: this.#detail(file),
      progress: file.job?.state === "running" ? { share: shareOf(file.job) } : null,
      error: file.job?.error,
      notes: file.notes,
      selected: file === selected,
      select: () => this.#select(file.id),
      remove: () => this.act("DELETE", `files/${file.id}`),
    }));
  }

  draw() {
    const { controls, strength, percent, summary, everywhere, download, downloadAll, placeholder } = this.parts;
    const { files } = this.state;
    const [file, choice] = [this.#file, this.#choiceFor(this.#file)];
    controls.disabled = !file;
    this.checkMethod(choice.method);
    setText(summary, sentence(this.setup.methods.find(({ name }) => name === choice.method).summary));
    strength.value = choice.strength;
    setText(percent, (strength.ariaValueText = `${number(choice.strength * 100)}%`));
    everywhere.hidden = downloadAll.hidden = files.length < 2;
    everywhere.disabled = files.every((other) => same(this.#choiceFor(other), choice));
    setText(everywhere, everywhere.disabled ? "All files have these settings." : "Use these settings for all files");
    download.ariaBusy = this.#awaited.has(file?.id);
    downloadAll.ariaBusy = Boolean(this.#batch);
    this.stage.show(file, choice, Boolean(file) && this.#isReady(file));
    if (!file) setPlaceholder(placeholder, this.uploads.busy ? "Reading" : "Add a photo or a video.", this.uploads.busy);
    this.#drawProgress();
    this.#deliver();
  }

  #detail(file) {
    const { job } = file;
    if (job?.state === "waiting") return "Waiting";
    if (job?.state === "running") return job.total ? `Restoring, ${number(shareOf(job) * 100)}%` : "Restoring";
    const status = job?.state === "cancelled" ? "Cancelled" : this.#isReady(file) ? "Restored" : bytes(file.bytes);
    return [file.video && (file.seconds ? clock(file.seconds) : "Video"), `${file.width} × ${file.height}`, status].filter(Boolean).join(" · ");
  }

  #drawProgress() {
    const active = this.state.files.filter(({ job }) => isActive(job));
    const total = Math.max(this.#batch?.length ?? 0, active.length);
    const done = active.reduce((sum, { job }) => sum + (shareOf(job) ?? 0), total - active.length);
    const label = total > 1 ? `Restored ${number(total - active.length)} of ${counted(total, "file")}` : "Restoring at full size";
    this.showProgress(active.length && label, done ? done / total : null);
  }

  #choiceFor(file) {
    return this.#choices[file?.id] ?? file?.made_with ?? this.setup.defaults;
  }

  #isReady(file) {
    return file.job?.state === "done" && same(file.made_with, this.#choiceFor(file));
  }

  #select(id) {
    sessionStorage.setItem("selected", (this.#selected = id));
    this.render();
  }

  #choose(files, change) {
    for (const file of files) this.#choices[file.id] = { ...this.#choiceFor(file), ...change };
    sessionStorage.setItem("choices", JSON.stringify(this.#choices));
    this.render();
  }

  #restore(files) {
    return this.act("POST", "restore", Object.fromEntries(files.map((file) => [file.id, this.#choiceFor(file)])));
  }

  async #downloadOne(file) {
    if (await this.#restore([file])) this.#awaited.add(file.id);
    this.render();
  }

  async #downloadAll() {
    const { files } = this.state;
    if (await this.#restore(files)) this.#batch = files.map(({ id }) => id);
    this.render();
  }

  #cancel() {
    this.#awaited.clear();
    this.#batch = null;
    this.act("POST", "cancel");
  }

  /** Starts the downloads whose jobs have ended. A file that failed shows why in its row. */
  #deliver() {
    const jobs = new Map(this.state.files.map(({ id, job }) => [id, job]));
    const ended = [...this.#awaited].filter((id) => !isActive(jobs.get(id)));
    const batchEnded = this.#batch?.every((id) => !isActive(jobs.get(id)));
    for (const id of ended) {
      this.#awaited.delete(id);
      if (jobs.get(id)?.state === "done") download(`photos/files/${id}/result`);
    }
    if (batchEnded) {
      const count = (state) => this.#batch.filter((id) => jobs.get(id)?.state === state).length;
      if (count("done")) download("photos/all.zip");
      if (count("failed")) showText(this.parts.problem, `The download lacks ${counted(count("failed"), "file")}. The list below says why.`);
      this.#batch = null;
    }
    if (ended.length || batchEnded) this.draw();
  }
}

const same = (a, b) => a.method === b.method && a.strength === b.strength;
