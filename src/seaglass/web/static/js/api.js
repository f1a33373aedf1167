// Talks to the server. A failure is an Error whose message is fit to show.

import { element } from "./dom.js";

const NO_ANSWER = "Seaglass did not answer.";

export async function request(method, path, body) {
  const banner = document.getElementById("stopped");
  const response = await fetch(`api/${path}`, { method, body: JSON.stringify(body) }).catch(() => null);
  banner.hidden = Boolean(response);
  if (!response) throw new Error(NO_ANSWER);
  if (!response.ok) throw failure(await response.text());
  return response;
}

export const getJson = async (path) => (await request("GET", path)).json();

/** Unlike fetch, XMLHttpRequest tells how much has been sent. */
export function upload(path, file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("PUT", `api/${path}`);
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onload = () => (sending.status < 300 ? resolve() : reject(failure(sending.responseText)));
    sending.onerror = () => reject(new Error("This file could not be read, or Seaglass has stopped."));
    sending.onabort = resolve;
    signal.onabort = () => sending.abort();
    sending.send(file);
  });
}

export function download(path) {
  element("a", { href: `api/${path}`, download: "" }).click();
}

/** Runs `work` one call at a time. Calls that come meanwhile become one more run. */
export function coalesced(work) {
  let running = null;
  let again = false;
  return () => {
    again = true;
    running ??= (async () => {
      try {
        while (again) {
          again = false;
          await work();
        }
      } finally {
        running = null;
      }
    })();
    return running;
  };
}

function failure(text) {
  try {
    return new Error(JSON.parse(text).error);
  } catch {
    return new Error("Seaglass met an unexpected fault. The window that started it has the details.");
  }
}
