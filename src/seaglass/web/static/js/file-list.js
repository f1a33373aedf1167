// The list of files. Rows are updated in place, so that focus and clicks survive each refresh.

import { element, fill, icon, iconButton, setText } from "./dom.js";
import { meter, setMeter } from "./progress.js";

export class FileList {
  #shown = new Map();

  constructor(list) {
    this.list = list;
    list.addEventListener("keydown", (event) => {
      const step = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
      const target = step && event.target.closest(".file")[step]?.querySelector("button.about");
      if (!target) return;
      event.preventDefault();
      target.focus();
      target.click();
    });
  }

  /** Each row: {key, name, detail, icon or thumbnail, remove, select?, selected?, progress?, error?, notes?} */
  show(rows) {
    const keys = new Set(rows.map((row) => row.key));
    for (const [key, shown] of this.#shown) {
      if (keys.has(key)) continue;
      const heir = shown.item.nextElementSibling ?? shown.item.previousElementSibling;
      if (shown.item.contains(document.activeElement)) heir?.querySelector("button").focus();
      shown.item.remove();
      this.#shown.delete(key);
    }
    let next = this.list.firstElementChild;
    for (const row of rows) {
      if (!this.#shown.has(row.key)) this.#shown.set(row.key, new Row(row));
      const shown = this.#shown.get(row.key);
      shown.update(row);
      if (shown.item === next) next = next.nextElementSibling;
      else this.list.insertBefore(shown.item, next);
    }
  }
}

class Row {
  constructor(row) {
    const thumb = row.thumbnail
      ? element("img", { class: "thumb", loading: "lazy", alt: "", src: row.thumbnail })
      : element("span", { class: "thumb" }, icon(row.icon));
    this.name = element("span", { class: "name" });
    this.detail = element("span", { class: "hint" });
    this.about = element(row.select ? "button" : "div", { class: "about", onclick: () => this.row.select?.() }, thumb, this.name, this.detail);
    this.remove = iconButton("close", "Remove", () => this.row.remove());
    this.meter = meter(row.name);
    this.remarks = element("div", { class: "remarks" });
    this.item = element("li", { class: "file" }, this.about, this.remove, this.meter, this.remarks);
  }

  update(row) {
    this.row = row;
    const looks = JSON.stringify(row);
    if (looks === this.looks) return;
    this.looks = looks;
    // The end of a long path tells files apart best.
    setText(this.name, row.name.length > 30 ? row.name.replace(/^.*\//, "…/") : row.name);
    setText(this.detail, row.detail);
    this.about.title = row.name;
    this.about.ariaCurrent = row.selected ? "true" : null;
    this.remove.ariaLabel = `Remove ${row.name}`;
    this.meter.hidden = !row.progress;
    setMeter(this.meter, row.progress?.share ?? null);
    fill(this.remarks, [row.error, row.notes], () => [
      row.error && element("p", { class: "problem", role: "alert" }, row.error),
      ...(row.notes ?? []).map((note) => element("p", { class: "warning" }, note)),
    ]);
  }
}
