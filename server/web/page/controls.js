// The controls, built from the server's table of parameters, and the lights.

const FRONT = ["mode", "texture", "style", "key", "novelty", "tempo", "density", "temperature", "dynamics"];
const OF_A_SONG = ["intro", "verses", "loop", "dropout"];
const OF_A_VOICE = /^(soprano|alto|tenor|bass)_/;
const BUTTONS = ["tap", "cadence", "forget", "panic"];
export const $ = (id) => document.getElementById(id);
const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
export const option = (value) => make("option", { value, textContent: value });

function control({ name, kind, help, low, high, choices }, send) {
  const shown = make("output");
  const step = kind === "int" || high > 4 ? 1 : high > 2 ? 0.25 : 0.01;
  let input;
  if (name === "loop") input = make("input", { type: "text", placeholder: "5-8" });
  else if (kind === "str") input = make("select", {}, ...choices.map(option));
  else if (kind === "bool") input = make("input", { type: "checkbox" });
  else input = make("input", { type: high > 1000 ? "number" : "range", min: low, max: high, step });
  input.id = `set-${name}`;
  const describe = () => input.type === "range" && (shown.value = high > 2 ? input.value : Number(input.value).toFixed(2));
  input[input.type === "range" ? "oninput" : "onchange"] = () => {
    describe();
    send(name, kind === "bool" ? input.checked : input.value);
  };
  const row = make("label", { className: "control", title: help }, make("span", {}, name.replaceAll("_", " ")), input);
  if (input.type === "range") row.append(shown);
  return {
    row,
    offer(choices) {
      const { value } = input;
      input.replaceChildren(...choices.map(option));
      this.show(value);
    },
    show(value) {
      if (input.matches(":active")) return; // it is being dragged
      if (input.options && ![...input.options].some((each) => each.value === value)) input.append(option(value));
      input[kind === "bool" ? "checked" : "value"] = value;
      describe();
    },
  };
}

export function buildControls({ parameters, actions, presets }, send) {
  const controls = Object.fromEntries(parameters.map((parameter) => [parameter.name, control(parameter, send)]));
  const others = Object.keys(controls).filter((name) => ![...FRONT, "song", ...OF_A_SONG].includes(name));
  const rows = (names) => names.map((name) => controls[name].row);
  $("controls").replaceChildren(...rows(FRONT));
  $("song-chooser").replaceChildren(controls.song.row);
  $("song-controls").replaceChildren(...rows(OF_A_SONG));
  $("songs").open ||= controls.song.row.querySelector("select").length > 1;
  $("more").replaceChildren(...rows(others.filter((name) => !OF_A_VOICE.test(name))));
  $("voices").replaceChildren(...rows(others.filter((name) => OF_A_VOICE.test(name))));
  $("presets").replaceChildren(...presets.map((name) => make("button", { onclick: () => send("preset", name) }, name)));
  const button = (name, label = name) => make("button", { title: actions[name], onclick: () => send(name) }, label);
  $("actions").replaceChildren(...BUTTONS.map((name) => button(name)));
  $("song-actions").replaceChildren(button("previous_song", "previous"), button("start", "from the top"), button("next_song", "next"));
  $("learn").replaceChildren(...["", ...Object.keys(controls)].map(option));
  return controls;
}

export function showLights({ outputs, inputs_heard_s_ago: inputs }) {
  const light = (name, state) => {
    const className = state === "ok" ? "on" : ["quiet", "nobody is listening"].includes(state) ? "" : "fault";
    return make("li", { className, title: state }, className === "fault" ? `${name}: ${state}` : name);
  };
  const heard = { osc: Infinity, midi: Infinity, page: Infinity, ...inputs };
  $("lights").replaceChildren(
    ...Object.entries(heard).map(([name, ago]) => light(`${name} in`, ago < 2 ? "ok" : "quiet")),
    ...Object.entries(outputs).map(([name, state]) => light(name, state)),
  );
}
