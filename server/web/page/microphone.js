// The Microphone button and its meter. The sound goes to the server as it comes, and none is kept.

import { $ } from "./controls.js";
import { socketUrl } from "./link.js";

// These are made for speech: they fade a held note, and chop one that the band doubles.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const NAMES = ["C", "C♯", "D", "E♭", "E", "F", "F♯", "G", "A♭", "A", "B♭", "B"];
const INSECURE =
  "A browser gives its microphone only to a secure page. Open this one at 127.0.0.1 on the server's own machine, or start the server with --audio-in.";
const CAUSES = {
  NotAllowedError: "Permission to use the microphone was refused. Allow it in the settings for this site, and press Microphone again.",
  NotFoundError: "This browser finds no microphone. Plug one in, and press Microphone again.",
  NotReadableError: "The microphone cannot be opened. Close any program that holds it, and check that the system lets this browser use it.",
};

const nameOf = (pitch) => `${NAMES[pitch % 12]}${Math.floor(pitch / 12) - 1}`;

function showMeter(level, gate, pitch) {
  $("level").low = gate;
  $("level").value = level;
  $("heard").textContent = pitch === null ? "–" : nameOf(Math.round(pitch));
}

function showOn(on) {
  $("microphone").ariaPressed = on;
  $("level").value = $("level").min;
  $("heard").textContent = "…";
}

export function microphoneButton(notice) {
  const undo = []; // whatever is open

  function stop(why) {
    for (const close of undo.splice(0)) close();
    showOn(false);
    if (why) notice(why, 15);
  }

  const handlers = {
    meter: showMeter,
    notice: (text) => notice(`Microphone: ${text}.`, 15),
    refused: (text) => stop(`The server refused the microphone: ${text}.`),
    closed: () => stop("The microphone is off, since its link to the server was lost."),
  };

  async function start() {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: { ...UNPROCESSED, latency: 0 } });
    const [track] = stream.getAudioTracks();
    undo.push(() => track.stop());
    const context = new AudioContext({ latencyHint: "interactive" });
    undo.push(() => context.close());
    await context.audioWorklet.addModule("capture.js");
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
    const sender = new Worker("sender.js");
    undo.push(() => sender.terminate());
    const { port1, port2 } = new MessageChannel();
    const url = socketUrl("microphone");
    url.search = new URLSearchParams({ rate: context.sampleRate, latency: Math.min(track.getSettings().latency || 0, 1) });
    capture.port.postMessage(null, [port1]);
    sender.postMessage(url.href, [port2]);
    sender.onmessage = ({ data: [kind, ...values] }) => handlers[kind](...values);
    track.onended = () => stop("The microphone has gone. Plug it in, and press Microphone again.");
    context.createMediaStreamSource(stream).connect(capture);
    showOn(true);
  }

  $("microphone").onclick = async ({ target: button }) => {
    if (undo.length) return stop();
    if (!isSecureContext) return stop(INSECURE);
    notice("", 0);
    button.disabled = true; // while the browser asks
    await start().catch((error) => stop(CAUSES[error.name] ?? `The microphone cannot be used (${error.message}).`));
    button.disabled = false;
  };
}
