// Starts the three views, and shows the one that the address names.

import { getJson } from "./api.js";
import { watchForFiles } from "./intake.js";
import { MatchView } from "./match/view.js";
import { MosaicView } from "./mosaic/view.js";
import { PhotosView } from "./photos/view.js";

const setup = await getJson("setup");
const views = [new PhotosView(setup), new MatchView(setup), new MosaicView(setup)];
const current = () => views.find((view) => location.hash === `#${view.name}`) ?? views[0];

function showCurrent() {
  for (const view of views) {
    view.root.hidden = view !== current();
    view.link.ariaCurrent = view.root.hidden ? null : "page";
  }
  document.title = `${current().root.ariaLabel} · Seaglass`;
}

await Promise.all(views.map((view) => view.refresh()));
showCurrent();
watchForFiles(current);
addEventListener("hashchange", showCurrent);
// Another tab, or a phone, may have changed something.
addEventListener("focus", () => current().refresh());
addEventListener("beforeunload", (event) => views.some((view) => view.uploads.busy) && event.preventDefault());
