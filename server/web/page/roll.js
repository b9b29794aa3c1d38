// The piano roll and the three reward traces.

import { seconds } from "./link.js";

const SPAN = 16; // seconds across
const LOW = 33, HIGH = 88;
const style = getComputedStyle(document.documentElement);
const COLOURS = [0, 1, 2, 3, 4].map((voice) => style.getPropertyValue(`--voice${voice}`));

function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return [pen, width, height];
}

export class Roll {
  #notes = [];
  #marks = [];
  #open = new Map();

  constructor(canvas) {
    const frame = () => {
      this.#draw(...surface(canvas));
      requestAnimationFrame(frame);
    };
    frame();
  }

  // Trimmed as things arrive, since a hidden tab draws nothing for days.
  note(id, voice, pitch, velocity, time) {
    if (this.#open.has(id)) this.#open.get(id).end = time;
    this.#open.delete(id);
    if (!velocity) return;
    this.#open.set(id, { voice, pitch, velocity, start: time, end: Infinity });
    this.#notes = [...this.#notes.slice(-999).filter((note) => note.end > time - SPAN), this.#open.get(id)];
  }

  correct(id, pitch) {
    if (this.#open.has(id)) this.#open.get(id).pitch = pitch;
  }

  mark(kind, time, text) {
    this.#marks = [...this.#marks.slice(-299), { kind, time, text }];
  }

  silence() {
    for (const id of [...this.#open.keys()]) this.note(id, 0, 0, 0, seconds());
  }

  #draw(pen, width, height) {
    const now = seconds(), edge = width * 0.93, floor = document.body.classList.contains("wall") ? 110 : 26;
    const row = (height - floor - 24) / (HIGH - LOW + 1);
    const x = (time) => edge - ((now - time) / SPAN) * edge;
    const y = (pitch) => 24 + (HIGH - Math.min(Math.max(pitch, LOW), HIGH)) * row;
    pen.fillStyle = "#ffffff07";
    for (let pitch = LOW; pitch <= HIGH; pitch++) if (![1, 3, 6, 8, 10].includes(pitch % 12)) pen.fillRect(0, y(pitch), width, row - 0.5);
    pen.font = "12px Georgia, serif";
    let free = -Infinity; // where the last chord name ended
    for (const { kind, time, text } of this.#marks.filter((mark) => mark.time <= now)) {
      pen.fillStyle = { beat: "#ffffff09", bar: "#ffffff22", phrase: "#f2c14e55", chord: "#ab9c86" }[kind];
      if (kind !== "chord") pen.fillRect(x(time), 24, 1, height - floor - 24);
      else if (x(time) >= free) {
        pen.fillText(text, x(time), height - floor + 17);
        free = x(time) + pen.measureText(text).width + 5;
      }
    }
    for (const { voice, pitch, velocity, start, end } of this.#notes.filter((note) => note.start <= now)) {
      pen.fillStyle = pen.shadowColor = COLOURS[voice];
      pen.shadowBlur = end > now ? 16 : 0;
      pen.globalAlpha = end > now ? 1 : 0.45 + velocity / 240;
      pen.beginPath();
      pen.roundRect(x(start), y(pitch), Math.max(x(Math.min(end, now)) - x(start) - 1.5, 2), Math.max(row - 0.5, 4), 3);
      pen.fill();
    }
    pen.shadowBlur = 0;
    pen.globalAlpha = 1;
    pen.fillStyle = "#f1e7d655";
    pen.fillRect(edge, 24, 1, height - floor - 24);
  }
}

export function traces(canvases) {
  const kept = 48;
  let history = [];
  return (rewards) => {
    history = [...history.slice(1 - kept), rewards];
    canvases.forEach((canvas, layer) => {
      const [pen, width, height] = surface(canvas);
      for (let n = 0; n < kept; n++) {
        const reward = history.at(n - kept)?.[layer];
        const tall = 1 + (reward ?? 0) * (height - 1);
        pen.fillStyle = n === kept - 1 ? "#e4dcff" : reward === undefined ? "#3a3026" : "#9a8cd8";
        pen.fillRect((n * width) / kept, height - tall, width / kept - 1.5, tall);
      }
    });
  };
}
