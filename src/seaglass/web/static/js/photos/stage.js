// Shows a photo, one moment of a video, or a finished video in the browser's player.

import { fill, icon, setPlaceholder, setText } from "../dom.js";
import { clock } from "../format.js";
import { Compare } from "./compare.js";

export class PhotoStage {
  #file = null;
  #playing = false;

  constructor(parts, maxStrength, onChange) {
    this.parts = parts;
    this.compare = new Compare(parts, maxStrength);
    parts.moment.oninput = () => {
      this.#playing = false;
      onChange();
    };
    parts.play.onclick = () => {
      this.#playing = !this.#playing;
      onChange();
    };
    parts.player.onerror = () => this.#cannotPlay();
    // A browser that lacks only the picture's codec plays the sound, and reports no error.
    parts.player.onloadedmetadata = () => parts.player.videoWidth || this.#cannotPlay();
  }

  /** `ready` tells whether the file's result was made with this choice. */
  show(file, choice, ready) {
    const { timeline, moment, play, player } = this.parts;
    if (file?.id !== this.#file?.id) moment.value = 0;
    this.#playing &&= ready && file.id === this.#file.id;
    this.#file = file;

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
    }
    this.compare.show(file && !this.#playing ? { id: file.id, at: moment.value, ...choice } : null);
  }

  #cannotPlay() {
    setPlaceholder(this.parts.placeholder, "This browser cannot play this kind of video. Download it, and open it in a video player.");
  }
}
