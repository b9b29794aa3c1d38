// On the audio thread: gathers the microphone's sound into frames of about 8 ms, and hands them to sender.js.

const QUANTUM = 128; // samples that the browser gives at a time
const FRAME = QUANTUM * Math.max(Math.round((0.008 * sampleRate) / QUANTUM), 1);

class Capture extends AudioWorkletProcessor {
  #frame = new Int16Array(FRAME);
  #filled = 0;
  #sender;

  constructor() {
    super();
    this.port.onmessage = ({ ports }) => ([this.#sender] = ports);
  }

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#frame[this.#filled++] = Math.round(32767 * Math.min(Math.max(sample, -1), 1));
      if (this.#filled < FRAME) continue;
      this.#sender?.postMessage(this.#frame);
      this.#filled = 0;
    }
    return true;
  }
}

registerProcessor("capture", Capture);
