// Sends files one after another, and keeps a row for each that is on its way or was refused.

import { upload } from "./api.js";
import { bytes, counted, number } from "./format.js";

const MOST_WAITING_SHOWN = 3;
const REFRESH_MS = 500;

export class Uploads {
  #waiting = [];
  #refused = [];
  #sending = null;
  #count = 0;
  #timer = null;

  /** The view gives `addressFor(name)`, and hears `render()`, `refresh()` and `allArrived()`. */
  constructor(view, limits) {
    this.view = view;
    this.limits = limits;
  }

  get busy() {
    return Boolean(this.#sending);
  }

  add(files) {
    if (files.length > this.limits.files) {
      this.refuse(counted(files.length, "file"), `This view holds at most ${number(this.limits.files)} files. Add fewer at a time.`);
      return;
    }
    for (const { file, name } of files) {
      if (!file) this.refuse(name, "This cannot be read.");
      else if (file.size > this.limits.file_bytes) this.refuse(name, `This file has ${bytes(file.size)}; the limit is ${bytes(this.limits.file_bytes)}.`);
      else this.#waiting.push({ key: `upload-${this.#count++}`, file, name, share: 0, stop: new AbortController() });
    }
    if (!this.#sending && this.#waiting.length) this.#sendAll();
  }

  refuse(name, error) {
    this.#refused.push({ key: `upload-${this.#count++}`, name, icon: "alert", detail: "Not added", error });
  }

  passOver(name, detail) {
    this.#refused.push({ key: `upload-${this.#count++}`, name, icon: "folder", detail });
  }

  clear() {
    this.#waiting = [];
    this.#refused = [];
    this.#sending?.stop.abort();
  }

  rows() {
    const dismiss = (row) => () => {
      this.#waiting = this.#waiting.filter((other) => other !== row);
      this.#refused = this.#refused.filter((other) => other !== row);
      row.stop?.abort();
      this.view.render();
    };
    const rows = this.#refused.map((row) => ({ ...row, remove: dismiss(row) }));
    for (const row of [this.#sending, ...this.#waiting.slice(0, MOST_WAITING_SHOWN)].filter(Boolean)) {
      const sending = row === this.#sending;
      const detail = !sending ? "Waiting" : row.share < 1 ? `Adding ${bytes(row.file.size)}` : "Reading";
      const progress = sending ? { share: row.share < 1 ? row.share : null } : null;
      rows.push({ key: row.key, name: row.name, icon: "plus", detail, progress, remove: dismiss(row) });
    }
    const more = this.#waiting.length - MOST_WAITING_SHOWN;
    const dropRest = () => {
      this.#waiting = [];
      this.view.render();
    };
    if (more > 0) rows.push({ key: "more", name: counted(more, "more file"), icon: "plus", detail: "Waiting", remove: dropRest });
    return rows;
  }

  #renderSoon() {
    this.#timer ??= setTimeout(() => {
      this.#timer = null;
      this.view.render();
    }, REFRESH_MS / 2);
  }

  async #sendAll() {
    let [arrived, refreshedAt] = [0, -Infinity];
    while ((this.#sending = this.#waiting.shift() ?? null)) {
      const row = this.#sending;
      const onProgress = (share) => {
        row.share = share;
        this.#renderSoon();
      };
      this.#renderSoon();
      try {
        const address = `${this.view.addressFor(row.name)}?${new URLSearchParams({ name: row.name })}`;
        await upload(address, row.file, onProgress, row.stop.signal);
        arrived += !row.stop.signal.aborted;
      } catch (error) {
        this.refuse(row.name, error.message);
      }
      // A refresh carries the whole list, so one for each of many small files would add up.
      if (this.#waiting.length && performance.now() < refreshedAt + REFRESH_MS) continue;
      await this.view.refresh();
      refreshedAt = performance.now();
    }
    this.view.render();
    if (arrived) this.view.allArrived();
  }
}
