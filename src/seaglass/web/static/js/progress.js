// Progress bars.

import { element, setText } from "./dom.js";
import { capital, number } from "./format.js";

export const isActive = (job) => job?.state === "waiting" || job?.state === "running";

/** From 0 to 1, or null where the job cannot tell. */
export const shareOf = (job) => (job.total > 1 ? job.done / job.total : null);

export const meter = (label) => element("div", { class: "meter", role: "progressbar", "aria-label": label });

export function setMeter(target, share) {
  target.ariaValueNow = share === null ? null : Math.round(share * 100);
  target.style.setProperty("--share", share);
}

export function describeJob(job) {
  if (job.state === "waiting") return "Waiting";
  return capital(job.stage) + (job.total > 1 ? `, ${number(job.done)} of ${number(job.total)}` : "");
}

/** A line of text, a bar and a Cancel button. Returns show(text, share); no text hides it. */
export function progressBar(target, onCancel) {
  const [text, bar] = [element("span"), meter("Progress")];
  target.classList.add("progress");
  target.append(text, element("button", { class: "link", onclick: onCancel }, "Cancel"), bar);
  return (label, share) => {
    target.hidden = !label;
    setText(text, label || "");
    setMeter(bar, share ?? null);
  };
}
