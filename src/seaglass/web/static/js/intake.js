// Files that are dropped, pasted or picked, as a list of {file, name, inFolder}.

import { element } from "./dom.js";

const HIDDEN = /(^|\/)(\.|\$RECYCLE\.BIN|System Volume Information|@eaDir|__MACOSX)/;
const byName = new Intl.Collator("en", { numeric: true }).compare;

export function watchForFiles(receiver) {
  const overlay = document.getElementById("dropping");
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  let depth = 0;
  const entering = (step) => (event) => {
    if (hasFiles(event)) overlay.hidden = (depth = Math.max(depth + step, 0)) === 0;
  };
  addEventListener("dragenter", entering(1));
  addEventListener("dragleave", entering(-1));
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    depth = 0;
    overlay.hidden = true;
    const view = receiver();
    // The items are emptied at the first await.
    const found = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? below(entry) : named(item.getAsFile());
    });
    view.take(ordered((await Promise.all(found)).flat()));
  });
  addEventListener("paste", (event) => {
    const files = [...event.clipboardData.files];
    if (files.length) receiver().take(files.map((file) => named(file)));
  });
}

export function pickFiles(kind, accept, onPicked) {
  const input = element("input", { type: "file", multiple: "", ...(kind === "folder" ? { webkitdirectory: "" } : { accept }) });
  input.onchange = () => onPicked(ordered([...input.files].map((file) => named(file, file.webkitRelativePath))));
  input.click();
}

function named(file, path) {
  return { file, name: path || file.name, inFolder: Boolean(path) };
}

function ordered(files) {
  const isHidden = ({ name, inFolder }) => inFolder && HIDDEN.test(name.slice(name.indexOf("/")));
  return files.filter((each) => !isHidden(each)).sort((a, b) => byName(a.name, b.name));
}

/** What cannot be read comes with no file. */
async function below(entry) {
  const name = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [named(await new Promise((...ends) => entry.file(...ends)), name)];
    const reader = entry.createReader();
    const found = [];
    // Each call gives only some of a folder's entries.
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
      found.push(...(await Promise.all(some.map(below))));
    }
    return found.flat();
  } catch {
    return [named(null, name)];
  }
}
