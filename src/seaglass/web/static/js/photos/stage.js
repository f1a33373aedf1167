// The before and after of one photo or one moment of a video, and the player for a finished video.

import { coalesced, request } from "../api.js";
import { Divider } from "../divider.js";
import { fill, icon, loadImage, setPlaceholder, setText } from "../dom.js";
import { clock } from "../format.js";

const SLOW_MS = 250; // after which the stage says that it is working

export class PhotoStage {
  #file = null;
  #choice = null;
  #shown = {};
  #playing = false;

  constructor(parts) {
    this.parts = parts;
    new Divider(parts.compare, "Before and after", { anywhere: true });
    parts.moment.oninput = () => {
      this.#playing = false;
      this.show(this.#file, this.#choice);
    };
    parts.play.onclick = () => {
      this.#playing = !this.#playing;
      this.show(this.#file, this.#choice);
    };
    parts.player.onerror = () => this.#cannotPlay();
    // A browser that lacks only the picture's codec plays the sound, and reports no error.
    parts.player.onloadedmetadata = () => parts.player.videoWidth || this.#cannotPlay();
  }

  /** `ready` tells whether the file's result was made with this choice. */
  show(file, choice, ready = this.ready) {
    const { timeline, moment, play, player } = this.parts;
    if (file?.id !== this.#file?.id) moment.value = 0;
    this.#playing &&= ready && file?.id === this.#file?.id;
    [this.#file, this.#choice, this.ready] = [file, choice, ready];

    timeline.hidden = !file?.video;
    if (file?.video) {
      moment.max = file.seconds;
      moment.hidden = this.parts.clock.hidden = !file.seconds;
      moment.ariaValueText = clock(moment.value);
      setText(this.parts.clock, `${clock(moment.value)} / ${clock(file.seconds)}`);
      play.hidden = !ready;
      fill(play, this.#playing, () => (this.#playing ? ["Compare"] : [icon("play"), "Play"]));
    }
    if (player.hidden === this.#playing) {
      player.hidden = !this.#playing;
      if (this.#playing) player.src = `api/photos/files/${file.id}/result`;
      else player.removeAttribute("src");
      player.autoplay = this.#playing;
      player.load();
      setPlaceholder(this.parts.placeholder, "");
    }
    this.#update();
  }

  #cannotPlay() {
    setPlaceholder(this.parts.placeholder, "This browser cannot play this kind of video. Download it, and open it in a video player.");
  }

  #update = coalesced(async () => {
    const { compare, placeholder, stage } = this.parts;
    const file = this.#file;
    if (!file) this.#shown = {};
    const address = (choice) => `photos/files/${file.id}/preview?${new URLSearchParams({ ...choice, at: this.parts.moment.value })}`;
    const wanted = file ? { before: address({ method: this.#choice.method, strength: 0 }), after: address(this.#choice) } : {};
    // The original is the same by any method.
    const keys = { before: `${file?.id} ${this.parts.moment.value}`, after: wanted.after };
    const stale = Object.keys(wanted).filter((side) => keys[side] !== this.#shown[side]);
    if (stale.length) {
      const slow = setTimeout(() => setPlaceholder(placeholder, "Working", true), SLOW_MS);
      try {
        const images = await Promise.all(stale.map((side) => fetchImage(wanted[side])));
        stale.forEach((side, index) => this.#swap(side, images[index]));
        stage.style.setProperty("--shape", images[0].naturalWidth / images[0].naturalHeight);
        this.failed = false;
        setPlaceholder(placeholder, "");
      } catch (error) {
        this.failed = true;
        setPlaceholder(placeholder, error.message);
      }
      clearTimeout(slow);
      this.#shown = this.failed ? { after: keys.after } : keys;
    }
    compare.hidden = !file || this.#playing || this.failed;
  });

  /** The new image is already decoded, so nothing flashes. */
  #swap(side, image) {
    const old = this.parts[side];
    for (const name of ["class", "alt", "draggable"]) image.setAttribute(name, old.getAttribute(name) ?? "");
    old.replaceWith((this.parts[side] = image));
    URL.revokeObjectURL(old.src);
  }
}

async function fetchImage(path) {
  return loadImage(URL.createObjectURL(await (await request("GET", path)).blob()));
}
