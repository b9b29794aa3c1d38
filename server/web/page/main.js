// Joins the socket, the synth, the roll, the keys, the microphone and the controls.

import { $, buildControls, option, showLights } from "./controls.js";
import { keyboard } from "./keys.js";
import { Offset, connect, seconds } from "./link.js";
import { microphoneButton } from "./microphone.js";
import { Roll, traces } from "./roll.js";
import { Synth, TIMBRES } from "./synth.js";

const PLAYER = 4;
const roll = new Roll($("roll"));
const showRewards = traces([...$("rewards").querySelectorAll("canvas")]);
let synth, audioOffset, noticeTimer, me, controls = {}, running = false, muted = false;

const pretty = (name) => name.replace(/([A-G]|7)b/g, "$1♭").replaceAll("#", "♯");

function notice(text, lasting = 5) {
  $("notice").textContent = text;
  clearTimeout(noticeTimer);
  if (lasting) noticeTimer = setTimeout(() => notice("", 0), 1000 * lasting);
}

// The expected chord is shown only while it differs from the present one.
function showNext(name) {
  $("next-chord").textContent = name === $("now-chord").textContent ? "" : name;
}

// A song has verses, in place of phrases.
function showSong(state, verse) {
  $("song-state").hidden = state === "none";
  $("phrase").hidden = state !== "none";
  $("now-song").textContent = verse > 1 && state !== "ended" ? `${state} · ${verse}` : state;
  if (state === "waiting") $("now-bar").textContent = "–";
}

function sound(id, voice, pitch, velocity, time) {
  roll.note(id, voice, pitch, velocity, time);
  if (synth?.context.state !== "running") return;
  // What is already due plays at once; only what came early is placed.
  const offset = audioOffset.update(synth.context.currentTime - seconds());
  const at = time - seconds() < 0.002 ? 0 : time + offset;
  if (velocity) synth.on(id, voice, pitch, velocity, at);
  else synth.off(id, at);
}

function switchSound(on) {
  if (!synth) {
    synth = new Synth(new AudioContext({ latencyHint: "interactive" }));
    synth.context.onstatechange = showSound;
    setTone();
  }
  synth.silence();
  muted = !on;
  (on ? synth.context.resume() : synth.context.suspend()).then(showSound);
}

function showSound() {
  const on = synth.context.state === "running";
  audioOffset = new Offset();
  $("sound").textContent = on ? "Sound off" : "Sound on";
  $("sound").ariaPressed = on;
}

function setTone() {
  if (!synth) return;
  synth.timbre = $("timbre").value;
  synth.room.gain.value = $("room").value;
  audioOffset ??= new Offset();
}

const handlers = {
  hello(time, table) {
    me = table.source;
    controls = buildControls(table, send);
    showSong("none"); // a server that has started again may have none
    notice("", 0);
  },
  note(time, voice, pitch, velocity) {
    sound(voice, voice, pitch, velocity, time);
    keys.light(velocity && pitch, voice);
  },
  played(time, pitch, velocity, source) {
    if (source === me) return;
    if ($("others").checked || !velocity) sound(`${source} ${pitch}`, PLAYER, pitch, velocity, time);
    else roll.note(`${source} ${pitch}`, PLAYER, pitch, velocity, time);
  },
  // A microphone's notes are drawn and never sounded, or it would hear them again.
  sung: (time, source, pitch, velocity, ago) => roll.note(source, PLAYER, pitch, velocity, time - ago),
  corrected: (time, source, pitch) => roll.correct(source, pitch),
  beat(time, bar, beat, tempo) {
    roll.mark(beat === 1 ? "bar" : "beat", time);
    $("now-bar").textContent = `${$("song-state").hidden ? bar % 1000 : bar}.${beat}`;
    $("now-tempo").textContent = Math.round(tempo);
  },
  chord(time, name) {
    roll.mark("chord", time, ($("now-chord").textContent = pretty(name)));
    showNext($("next-chord").textContent);
  },
  phrase(time, number, last) {
    roll.mark("phrase", time);
    $("now-phrase").textContent = last ? 1 : number + 1;
  },
  running(time, on) {
    $("run").textContent = (running = on) ? "Stop" : "Start";
    if (!on) showNext("");
  },
  learnt(time, name, number) {
    $("learn").value = "";
    notice(`Controller ${number} now sets ${name}.`);
  },
  key: (time, name) => ($("now-key").textContent = pretty(name)),
  texture: (time, name) => ($("now-texture").textContent = name),
  song: (time, state, verse) => showSong(state, verse),
  songs: (time, names) => controls.song.offer(names),
  next: (time, name) => showNext(pretty(name)),
  reward: (time, ...rewards) => showRewards(rewards),
  param: (time, name, value) => controls[name]?.show(value),
  health: (time, health) => showLights(health),
  error: (time, text) => notice(text),
};

const send = connect(
  (kind, time, values) => handlers[kind]?.(time, ...values),
  () => {
    synth?.silence();
    roll.silence();
    showLights({ outputs: { server: "not there" } });
    notice("The server is not there. Trying again…", 0);
  },
);

const keys = keyboard($("keys"), (pitch, velocity) => {
  send("note", pitch, velocity);
  if (!synth && !muted) switchSound(true); // whoever plays wants to hear it
  sound(`key ${pitch}`, PLAYER, pitch, velocity, seconds());
});

function showWall(on) {
  $("wall").ariaPressed = document.body.classList.toggle("wall", on);
}

microphoneButton(notice);
$("timbre").append(...Object.keys(TIMBRES).map(option));
$("timbre").onchange = $("room").oninput = setTone;
$("sound").onclick = () => switchSound($("sound").ariaPressed !== "true");
$("run").onclick = () => send(running ? "stop" : "start");
$("learn").onchange = ({ target: { value } }) => send("learn", ...(value ? [value] : []));
$("bar-form").onsubmit = (event) => {
  event.preventDefault();
  send("bar", $("bar").value);
};
$("chart-form").onsubmit = (event) => {
  event.preventDefault();
  send("chords", $("chart").value);
};
$("wall").onclick = () => {
  const on = $("wall").ariaPressed !== "true";
  showWall(on);
  if (on) document.documentElement.requestFullscreen?.().catch(() => {});
  else if (document.fullscreenElement) document.exitFullscreen();
};
document.onfullscreenchange = () => document.fullscreenElement || showWall(false);
$("web-midi").onclick = () =>
  keys.listenToMidi((down) => send("pedal", down)).then(
    (count) => notice(`Listening to ${count} MIDI inputs.`),
    () => notice("This browser gives no MIDI here. Start the server with --midi-in instead."),
  );

// For a kiosk: /?wall&timbre=strings. The sound starts by itself if the browser allows that.
const query = new URLSearchParams(location.search);
if (Object.hasOwn(TIMBRES, query.get("timbre"))) $("timbre").value = query.get("timbre");
if (query.has("wall")) {
  showWall(true);
  switchSound(true);
}
