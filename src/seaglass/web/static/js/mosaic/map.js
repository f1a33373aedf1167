// The mosaic with its tracks, ties, marker and scale bar.

import { segments, setText } from "../dom.js";
import { length } from "../format.js";
import { addCircle, distance, Viewport } from "../viewport.js";
import { Tiles } from "./tiles.js";

const LAYERS = { navigation: "Navigation only", aligned: "Aligned" };
const TIE_COLOURS = { used: "#6fe3c1", outlier: "#c9a7ff", rejected: "#ff6b5a" };
const REACH_PX = 12;
const LONGEST_BAR_PX = 130;

// The viewport's y runs down, and northings run up.
const flipped = ([x, y]) => [x, -y];

export class MosaicMap {
  layer = "aligned";
  marker = null; // [east, north]
  tie = null;
  #charts = null;
  #rejected = new Set();

  /** `onPick` gets [east, north], and the tie there if any. */
  constructor(parts, tilePx, { onPick, onLayer }) {
    this.parts = parts;
    this.viewport = new Viewport(parts.canvas, {
      onDraw: (context) => this.#charts && this.#draw(context),
      onPick: (point) => onPick(flipped(point), this.#tieNear(flipped(point))),
    });
    this.tiles = new Tiles(this.viewport, tilePx);
    const check = segments(parts.layers, LAYERS, (layer) => this.setLayer(layer));
    this.setLayer = (layer) => {
      check((this.layer = layer));
      parts.showTies.disabled = layer !== "aligned";
      this.viewport.redraw();
      onLayer();
    };
    check(this.layer);
    parts.showTracks.onchange = parts.showTies.onchange = () => this.viewport.redraw();
  }

  show(charts, rejected) {
    const { toolbar, scale, position } = this.parts;
    this.viewport.hidden = toolbar.hidden = scale.hidden = position.hidden = !charts;
    if (charts && charts !== this.#charts) {
      const { bounds: [west, south, east, north], resolution_m: cell } = charts.aligned;
      this.viewport.setWorld([west, -north, east, -south], cell);
      if (charts.navigation.id !== this.#charts?.navigation.id) this.viewport.fit();
    }
    [this.#charts, this.#rejected] = [charts, rejected];
    this.viewport.redraw();
  }

  goTo(tie) {
    this.setLayer("aligned");
    this.parts.showTies.checked = true;
    this.viewport.lookAt(flipped(tie.xy), Math.max(this.viewport.scale, 1.5 / this.#charts.aligned.resolution_m));
  }

  get #showsTies() {
    return this.layer === "aligned" && this.parts.showTies.checked;
  }

  #onScreen(xy) {
    return this.viewport.toScreen(flipped(xy));
  }

  #tieNear(xy) {
    let [nearest, least] = [null, REACH_PX / this.viewport.scale];
    for (const tie of this.#showsTies ? this.#charts.aligned.ties : []) {
      if (distance(tie.xy, xy) < least) [nearest, least] = [tie, distance(tie.xy, xy)];
    }
    return nearest;
  }

  #draw(context) {
    const chart = this.#charts[this.layer];
    this.tiles.draw(context, chart);
    // With the other map at hand, switching shows what moved, and not a flash.
    this.tiles.draw(null, this.#charts[this.layer === "aligned" ? "navigation" : "aligned"]);
    if (this.parts.showTracks.checked) this.#drawTracks(context, chart);
    if (this.#showsTies) this.#drawTies(context, chart);
    if (this.#showsTies && this.tie) ring(context, this.#onScreen(this.tie.xy), 11, "#fff");
    if (this.marker) pin(context, this.#onScreen(this.marker));
    this.#drawScale(chart);
  }

  #drawTracks(context, { tracks }) {
    context.beginPath();
    for (const track of tracks) {
      const points = track.map((xy) => this.#onScreen(xy));
      context.moveTo(...points[0]);
      for (const point of points) context.lineTo(...point);
      const [[fromX, fromY], [x, y]] = points.slice(-2);
      const heading = Math.atan2(y - fromY, x - fromX);
      for (const barb of [-0.45, 0.45]) {
        context.moveTo(x, y);
        context.lineTo(x - 10 * Math.cos(heading + barb), y - 10 * Math.sin(heading + barb));
      }
    }
    outlined(context, "#ffc55c", 1.5);
  }

  #drawTies(context, { ties }) {
    const { width, height } = this.viewport;
    const places = { used: [], outlier: [], rejected: [] };
    const taken = new Set();
    for (const tie of ties) {
      const [x, y] = this.#onScreen(tie.xy);
      if (x < 0 || y < 0 || x > width || y > height) continue;
      const status = this.#rejected.has(tie.id) ? "rejected" : tie.status === "outlier" ? "outlier" : "used";
      // From afar, one dot stands for those beneath it.
      const spot = (x >> 3) * 4096 + (y >> 3);
      if (status === "rejected" || !taken.has(spot)) places[status].push([x, y]);
      taken.add(spot);
    }
    for (const [status, points] of Object.entries(places)) {
      context.beginPath();
      for (const point of points) addCircle(context, point, status === "rejected" ? 4.5 : 2.5);
      Object.assign(context, { fillStyle: TIE_COLOURS[status], strokeStyle: "#0009", lineWidth: 2 });
      context.stroke();
      context.fill();
    }
  }

  #drawScale(chart) {
    const pixelsPerMetre = this.viewport.scale * chart.scale;
    const most = LONGEST_BAR_PX / pixelsPerMetre;
    const metres = [5, 2, 1].map((digit) => digit * 10 ** Math.floor(Math.log10(most))).find((round) => round <= most);
    setText(this.parts.bar, length(metres));
    this.parts.bar.style.width = `${metres * pixelsPerMetre}px`;
    this.parts.north.style.rotate = `${chart.north_deg}deg`;
  }
}

/** Light on a dark edge shows on any seabed. */
function outlined(context, colour, width) {
  Object.assign(context, { lineCap: "round", lineJoin: "round", strokeStyle: "#0008", lineWidth: width + 2 });
  context.stroke();
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.stroke();
}

function ring(context, centre, radius, colour) {
  context.beginPath();
  addCircle(context, centre, radius);
  outlined(context, colour, 2);
}

function pin(context, [x, y]) {
  context.beginPath();
  context.moveTo(x, y);
  context.arc(x, y - 20, 10, (5 * Math.PI) / 6, Math.PI / 6);
  context.closePath();
  outlined(context, "#fff", 3);
  context.fillStyle = "#ff6b5a";
  context.fill();
}
