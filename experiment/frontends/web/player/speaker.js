// Playing sounds, and telling when each one leaves the sound card.

const AHEAD = 0.03; // seconds, so that the audio thread has the sound before it is due
const PAUSE = 1; // seconds between the repeats of a sound that is for setting the volume

export class Speaker {
  #context = new AudioContext({ latencyHint: "interactive" });
  /** By their places among the plan's files. @type {Map<number, AudioBuffer>} */
  #buffers = new Map();
  /** @type {AudioBufferSourceNode | undefined} */
  #playing;

  constructor() {
    // A browser stays silent until a key or a click.
    for (const name of ["keydown", "click"]) addEventListener(name, () => this.#context.resume());
  }

  /** @param {number[]} places Those of the sounds among the files. @param {Blob[]} files */
  async load(places, files) {
    for (const place of new Set(places)) {
      const content = await files[place].arrayBuffer();
      this.#buffers.set(place, await this.#context.decodeAudioData(content));
    }
  }

  /** It replaces any sound that is playing. Gives the milliseconds from now to its onset.
   * @param {number} place */
  play(place) {
    const context = this.#context;
    this.#start(new AudioBufferSourceNode(context, { buffer: this.#buffers.get(place) }));
    return 1000 * (AHEAD + context.baseLatency + (context.outputLatency ?? 0));
  }

  /** @param {number} place */
  repeat(place) {
    const sound = /** @type {AudioBuffer} */ (this.#buffers.get(place)), { sampleRate } = sound;
    const buffer = new AudioBuffer({ length: sound.length + PAUSE * sampleRate, sampleRate });
    buffer.copyToChannel(sound.getChannelData(0), 0);
    this.#start(new AudioBufferSourceNode(this.#context, { buffer, loop: true }));
  }

  /** @param {AudioBufferSourceNode} source */
  #start(source) {
    this.stop();
    source.connect(this.#context.destination);
    source.start(this.#context.currentTime + AHEAD);
    this.#playing = source;
  }

  stop() {
    this.#playing?.stop();
    this.#playing = undefined;
  }
}
