// Builds elements. Text only ever becomes text nodes, so no file name can become markup.

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made[name] = value;
    else made.setAttribute(name, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.classList.add("icon");
  svg.ariaHidden = true;
  use.setAttribute("href", `icons.svg#${name}`);
  svg.append(use);
  return svg;
}

export function iconButton(name, label, onclick) {
  return element("button", { class: "quiet", "aria-label": label, title: label, onclick }, icon(name));
}

/** The elements below `root` that have a data-part, by that name. */
export function partsOf(root) {
  return Object.fromEntries([...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]));
}

/** Screen readers repeat a status whenever it is written, so only changes are. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function showText(target, text) {
  setText(target, text ?? "");
  target.hidden = !text;
}

const filledFor = new WeakMap();

/** Replaces the children with those that `build` gives, if `key` has changed. */
export function fill(target, key, build) {
  const text = JSON.stringify(key);
  if (filledFor.get(target) === text) return;
  filledFor.set(target, text);
  target.replaceChildren(...build().filter(Boolean));
}

export function facts(rows) {
  return element("dl", { class: "facts" },
    ...rows.filter(Boolean).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

export function setPlaceholder(target, text, waiting = false) {
  setText(target, text);
  target.classList.toggle("waiting", waiting);
}

/** A row of radio buttons from {value: label}. Returns a function that checks one of them. */
export function segments(target, labels, onChoice) {
  const inputs = {};
  for (const [value, label] of Object.entries(labels)) {
    inputs[value] = element("input", { type: "radio", name: target.dataset.part, onchange: () => onChoice(value) });
    target.append(element("label", {}, inputs[value], label));
  }
  return (value) => { inputs[value].checked = true; };
}

export async function loadImage(address) {
  const image = new Image();
  image.src = address;
  await image.decode();
  return image;
}
