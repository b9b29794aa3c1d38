// Notes from the on-screen keyboard, the computer's keys and Web MIDI.

const NAMES = ["C", "C sharp", "D", "E flat", "E", "F", "F sharp", "G", "A flat", "A", "B flat", "B"];
// By place on the keyboard and not by letter, so that every layout plays the same.
const CODES = [..."AWSEDFTGYHUJKOLP"].map((letter) => `Key${letter}`).concat("Semicolon");

export function keyboard(element, play) {
  const held = new Map(); // what is pressing (a finger, a key): the pitch
  const buttons = new Map();
  let octave = 60;

  function press(by, pitch, velocity = 84) {
    const before = held.get(by);
    if (before === pitch) return;
    held.delete(by);
    if (before !== undefined && ![...held.values()].includes(before)) {
      buttons.get(before)?.setAttribute("aria-pressed", "false");
      play(before, 0);
    }
    if (pitch === undefined) return;
    held.set(by, pitch);
    buttons.get(pitch)?.setAttribute("aria-pressed", "true");
    play(pitch, velocity);
  }

  function label() {
    for (const [pitch, button] of buttons) button.textContent = CODES[pitch - octave]?.replace("Key", "").replace("Semicolon", ";") ?? "";
  }

  for (let pitch = 48; pitch <= 84; pitch++) {
    const button = element.appendChild(document.createElement("button"));
    button.className = NAMES[pitch % 12].length > 1 ? "black" : "";
    button.dataset.pitch = pitch;
    button.tabIndex = pitch === 60 ? 0 : -1;
    button.ariaLabel = `${NAMES[pitch % 12]} ${Math.floor(pitch / 12) - 1}`;
    buttons.set(pitch, button);
  }
  label();

  const under = ({ clientX, clientY }) => Number(document.elementFromPoint(clientX, clientY)?.dataset.pitch) || undefined;
  element.onpointerdown = (event) => event.button === 0 && press(event.pointerId, under(event));
  element.onpointermove = (event) => held.has(event.pointerId) && press(event.pointerId, under(event));
  element.oncontextmenu = (event) => event.preventDefault();
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, (event) => press(event.pointerId));

  addEventListener("keydown", (event) => {
    const { code, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || ["number", "text", "textarea"].includes(target.type)) return;
    const focused = Number(target.dataset?.pitch);
    if (CODES.includes(code)) event.repeat || press(code, octave + CODES.indexOf(code));
    else if (focused && (code === "Space" || code === "Enter")) press(code, focused);
    else if (focused && code.match(/Arrow(Left|Right)/)) buttons.get(focused + (code === "ArrowLeft" ? -1 : 1))?.focus();
    else if (code === "KeyZ" || code === "KeyX") {
      octave = Math.min(Math.max(octave + (code === "KeyZ" ? -12 : 12), 48), 72);
      label();
    } else return;
    event.preventDefault();
  });
  addEventListener("keyup", ({ code }) => press(code));
  // Releases are not reported to a window that has lost the focus. MIDI ones are.
  addEventListener("blur", () => [...held.keys()].filter((by) => !`${by}`.startsWith("midi")).forEach((by) => press(by)));

  return {
    light(pitch, voice) {
      element.querySelector(`[data-voice="${voice}"]`)?.removeAttribute("data-voice");
      buttons.get(pitch)?.setAttribute("data-voice", voice);
    },
    async listenToMidi(pedal) {
      const access = await navigator.requestMIDIAccess();
      access.onstatechange = () => {
        for (const by of [...held.keys()]) if (`${by}`.startsWith("midi")) press(by);
        for (const input of access.inputs.values()) {
          if (input.name.startsWith("Ripieno")) continue; // the ensemble's own notes
          input.onmidimessage = ({ data: [status, number, value] }) => {
            if (status >> 5 === 4) press(`midi ${number}`, status >> 4 === 9 && value ? number : undefined, value);
            else if (status >> 4 === 11 && number === 64) pedal(value >= 64);
          };
        }
      };
      access.onstatechange();
      return access.inputs.size;
    },
  };
}
