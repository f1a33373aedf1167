// Mosaic: the logs, the settings, and what was made of them.

import { getJson } from "../api.js";
import { element, facts, fill, setPlaceholder, setText, showText } from "../dom.js";
import { area, bytes, counted, length, number } from "../format.js";
import { describeJob, isActive, progressBar, shareOf } from "../progress.js";
import { View } from "../view.js";
import { MosaicMap } from "./map.js";
import { Position } from "./position.js";
import { TieInspector } from "./ties.js";

const EXTRAS = { kmz: "Google Earth", tracks: "Tracks", report: "Report", picture: "Before and after" };

export class MosaicView extends View {
  filesAddress = "logs";
  #charts = null;
  #chartsFor = null;
  #settingsShown = null;
  #askedForGrid = false;

  constructor(setup) {
    super("mosaic", setup);
    const { progress, make, form, position } = this.parts;
    this.map = new MosaicMap(this.parts, this.setup.tile_px, {
      onPick: (xy, tie) => (tie ? this.inspector.select(tie) : this.position.show(xy, this.state.result.crs)),
      onLayer: () => this.render(),
    });
    this.position = new Position(position, this.map);
    this.inspector = new TieInspector(this, this.map);
    this.showProgress = progressBar(progress, () => this.act("POST", "cancel"));
    make.onclick = () => this.#start();
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#start();
    };
  }

  addressFor() {
    return "mosaic/logs";
  }

  /** A Humminbird's .DAT goes first, for its .SON files to join. Its .IDX files are not needed. */
  send(files) {
    const isDat = ({ name }) => /\.dat$/i.test(name);
    const beamFolders = new Set(files.map(({ name }) => name.match(/^(.*)\/[^/]*\.son$/i)?.[1]));
    // Many programs write .dat files.
    const isStray = (file) => isDat(file) && file.inFolder && !beamFolders.has(file.name.slice(0, -4));
    const wanted = files.filter((file) => !/\.idx$/i.test(file.name) && !isStray(file));
    super.send((wanted.length ? wanted : files).sort((a, b) => isDat(b) - isDat(a)));
  }

  get preciousWork() {
    return this.state.rejected.length && "the ties that you rejected";
  }

  allArrived() {
    if (!this.state.result) this.#start();
  }

  rows() {
    const rows = this.state.logs.map((log) => ({
      ...log,
      key: log.name,
      icon: "log",
      detail: bytes(log.bytes) + (log.error ? " · Left out" : ""),
      remove: () => this.act("DELETE", `log?${new URLSearchParams({ name: log.name })}`),
    }));
    return rows.sort((a, b) => Boolean(b.error) - Boolean(a.error));
  }

  draw() {
    const { make, verdict, placeholder } = this.parts;
    const { logs, job, result, rejected } = this.state;
    const [working, adding] = [isActive(job), this.uploads.busy];
    this.showProgress(working && describeJob(job), job && shareOf(job));
    make.hidden = working || Boolean(result && !result.logs_changed);
    make.disabled = adding || !logs.length;
    setText(make, result ? "The logs changed: make it again" : "Make the mosaic");
    const leftOut = logs.filter((log) => log.error).length;
    fill(verdict, [job?.error, job?.state === "cancelled", result?.layers, leftOut], () => [
      job?.error && element("p", { class: "problem" }, job.error),
      job?.state === "cancelled" && element("p", { class: "hint" }, "Cancelled."),
      ...(result ? summary(result, leftOut) : []),
    ]);
    const waitingFor = working ? "Making the mosaic" : adding ? "Adding logs" : result ? "Loading" : "";
    this.#loadCharts(result);
    setPlaceholder(placeholder, this.#charts ? "" : waitingFor || "There is no mosaic yet.", Boolean(waitingFor));
    this.inspector.draw(this.state);
    this.map.show(this.#charts, new Set(rejected));
    this.#drawDownloads(result);
    this.#drawSettings();
  }

  #drawDownloads(result) {
    const { geotiff, extras } = this.parts;
    geotiff.hidden = extras.hidden = !result;
    if (!result) return;
    const files = `api/mosaic/layers/${result.layers[this.map.layer]}/files`;
    geotiff.href = `${files}/mosaic`;
    geotiff.lastChild.textContent = this.map.layer === "aligned" ? "Download the GeoTIFF" : "Download the unaligned GeoTIFF";
    geotiff.classList.toggle("primary", !result.logs_changed && !result.ties_changed);
    fill(extras, files, () => Object.entries(EXTRAS).map(([kind, label]) =>
      result.files.includes(kind) && element("a", { href: `${files}/${kind}`, download: "" }, label)));
  }

  #drawSettings() {
    const { settings, form, settingsProblem } = this.parts;
    const stored = JSON.stringify([this.state.settings, this.state.logs.length > 0]);
    if (stored !== this.#settingsShown) {
      this.#settingsShown = stored;
      showText(settingsProblem, "");
      for (const field of fieldsOf(form)) field[valueOf(field)] = this.state.settings[field.name] ?? "";
    }
    const needsGrid = this.state.logs.some((log) => log.error?.includes("under Settings"));
    const attempt = needsGrid && !this.state.busy && (this.state.job ?? this.state.result).id;
    if (attempt && attempt !== this.#askedForGrid) {
      settings.open = true;
      form.elements.crs.focus();
    }
    this.#askedForGrid = attempt;
  }

  async #start() {
    const { settings, form, settingsProblem } = this.parts;
    const typed = Object.fromEntries(fieldsOf(form).map((field) => [field.name, field[valueOf(field)]]));
    if (form.contains(document.activeElement)) settings.firstElementChild.focus();
    settings.open = false;
    if (!(await this.act("POST", "start", typed, settingsProblem))) settings.open = true;
  }

  async #loadCharts(result) {
    const wanted = result?.layers.aligned ?? null;
    if (wanted === this.#chartsFor) return;
    this.#chartsFor = wanted;
    if (!result) this.#setCharts(null);
    else {
      const load = async ([layer, id]) => [layer, { id, ...(await getJson(`mosaic/layers/${id}/chart`)) }];
      const charts = await Promise.all(Object.entries(result.layers).map(load)).catch(() => null);
      if (!charts || wanted !== this.#chartsFor) return;
      this.#setCharts(Object.fromEntries(charts));
      this.render();
    }
  }

  #setCharts(charts) {
    if (charts?.navigation.id !== this.#charts?.navigation.id) this.position.clear();
    this.#charts = charts;
    this.inspector.setTies(charts?.aligned.ties ?? []);
  }
}

const fieldsOf = (form) => [...form.querySelectorAll("[name]")];

const valueOf = (field) => (field.type === "checkbox" ? "checked" : "value");

function summary(result, leftOut) {
  const { before, after } = result.residuals_m;
  const lines = counted(result.lines, "line");
  return [
    element("h2", { class: after ? "good" : "" }, after ? `${lines}, aligned` : `${lines}, by navigation only`),
    facts([
      after && ["Typical gap at ties", `${number(before.median, 1)} m → ${number(after.median, 2)} m`],
      after && ["Ties used", `${number(result.ties_used)} of ${number(result.ties_found)}`],
      ["Seabed covered", area(result.covered_m2)],
      ["Pixel and grid", `${length(result.resolution_m)}, ${result.crs}`],
    ]),
    ...[...(leftOut ? [`${counted(leftOut, "log")} left out. The list below says why.`] : []), ...result.warnings]
      .map((warning) => element("p", { class: "warning" }, warning)),
  ];
}
