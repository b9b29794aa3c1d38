// A few timbres and a little room, all scheduled on the audio clock.

const series = (count, level) => Array.from({ length: count }, (_, n) => level(n + 1));

export const TIMBRES = {
  organ: { partials: [1, 0.42, 0.16, 0.2, 0.03, 0.07, 0, 0.06], attack: 0.012, release: 0.05, detune: [0], cutoff: 5200 },
  strings: { partials: series(20, (n) => 1 / n), attack: 0.045, release: 0.11, detune: [-6, 6], cutoff: 2300, vibrato: 5 },
  voices: { partials: series(16, (n) => n ** -1.5), attack: 0.04, release: 0.1, detune: [-4, 5], cutoff: 2900, vibrato: 11, vowel: 720 },
  plucked: { partials: series(18, (n) => Math.abs(Math.sin(n * 0.55)) / n ** 1.2), attack: 0.002, release: 0.07, detune: [0], cutoff: 6000, decay: 0.75 },
};
const PANS = [-0.35, -0.12, 0.15, 0.35, 0];
const MAX_NOTES = 32;

export class Synth {
  timbre = "organ";
  #notes = new Map();
  #waves = {};

  constructor(context) {
    this.context = context;
    // The ceiling is a soft curve and not a compressor, whose look-ahead would delay every reply.
    const curve = Float32Array.from({ length: 2049 }, (_, i) => 0.95 * Math.tanh(4 * (i / 1024 - 1)));
    const headroom = new GainNode(context, { gain: 1 / 4 });
    headroom.connect(new WaveShaperNode(context, { curve })).connect(context.destination);
    this.mix = new GainNode(context);
    this.room = new GainNode(context, { gain: 0.4 });
    this.mix.connect(headroom);
    this.mix.connect(new ConvolverNode(context, { buffer: hall(context) })).connect(this.room).connect(headroom);
  }

  on(id, voice, pitch, velocity, time = 0) {
    const { context } = this;
    const timbre = TIMBRES[this.timbre];
    time = Math.max(time, context.currentTime);
    this.off(id, time);
    if (this.#notes.size >= MAX_NOTES) this.off(this.#notes.keys().next().value, time);
    const frequency = 440 * 2 ** ((pitch - 69) / 12);
    const level = (0.17 * (velocity / 127) ** 1.4 * (timbre.decay ? 1.7 : 1)) / Math.sqrt(timbre.detune.length);
    const filter = new BiquadFilterNode(context, { frequency: timbre.cutoff, Q: -2 });
    const envelope = new GainNode(context, { gain: 0 });
    envelope.gain.setTargetAtTime(level, time, timbre.attack);
    if (timbre.decay) {
      envelope.gain.setTargetAtTime(0, time + 0.015, timbre.decay);
      filter.frequency.setTargetAtTime(Math.min(3 * frequency, timbre.cutoff), time, 0.5);
    }
    const vowel = timbre.vowel && new BiquadFilterNode(context, { type: "peaking", frequency: timbre.vowel, Q: 1.6, gain: 7 });
    const pan = new StereoPannerNode(context, { pan: PANS[voice] });
    (vowel ? filter.connect(vowel) : filter).connect(envelope).connect(pan).connect(this.mix);
    const periodicWave = (this.#waves[this.timbre] ??= new PeriodicWave(context, { imag: [0, ...timbre.partials] }));
    const sources = timbre.detune.map((detune) => new OscillatorNode(context, { frequency, detune, periodicWave }));
    for (const source of sources) source.connect(filter);
    if (timbre.vibrato) {
      const wobble = new OscillatorNode(context, { frequency: 4.7 + 0.3 * voice });
      const depth = wobble.connect(new GainNode(context, { gain: timbre.vibrato }));
      for (const source of sources) depth.connect(source.detune);
      sources.push(wobble);
    }
    for (const source of sources) source.start(time);
    sources[0].onended = () => pan.disconnect();
    this.#notes.set(id, { sources, envelope, start: time, release: timbre.release });
  }

  off(id, time = 0) {
    const note = this.#notes.get(id);
    if (!note) return;
    this.#notes.delete(id);
    time = Math.max(time, this.context.currentTime, note.start + 0.02);
    note.envelope.gain.setTargetAtTime(0, time, note.release);
    for (const source of note.sources) source.stop(time + 8 * note.release);
  }

  silence() {
    for (const id of [...this.#notes.keys()]) this.off(id);
  }
}

// Noise that dies away, and darkens as it does.
function hall(context) {
  const buffer = context.createBuffer(2, 2.2 * context.sampleRate, context.sampleRate);
  for (const samples of [0, 1].map((channel) => buffer.getChannelData(channel))) {
    for (let i = Math.floor(0.015 * context.sampleRate), smooth = 0; i < samples.length; i++) {
      const through = i / samples.length;
      smooth += (0.5 - 0.42 * through) * (2 * Math.random() - 1 - smooth);
      samples[i] = smooth * Math.exp(-6 * through);
    }
  }
  return buffer;
}
