"""The shipped patches, unedited. They use the default ports, so each runs in a network of its own."""

import json
import re
import subprocess
import sys
import wave

import mido
import numpy as np
import pytest
from hearing import hears
from peers import RIPIENO, ROOT, Process, namespace, need, until
from py2max import Patcher, maxref

from ripieno.agent import PARAMETERS
from ripieno.server.actions import SONG_STEPS
from ripieno.server.presets import PRESETS

PATCHES = ROOT / "patches"
PLAYED = 77
TEXTURES = PARAMETERS["texture"].choices


def serve(inside, folder):
    """With no clock it answers a key with one chord, and holds it for two seconds."""
    return Process(*inside, RIPIENO, "serve", "--no-midi", "--mode", "accompany", "--clock", "osc", "--record", folder)


def tell_pd(inside, port, message):
    subprocess.run([*inside, "bash", "-c", f"echo '{message};' > /dev/udp/127.0.0.1/{port}"], check=True)


def parameter_of(inside, name):
    ask = f"import urllib.request as u; print(u.urlopen('http://127.0.0.1:9402/ripieno/{name}').read().decode())"
    return json.loads(subprocess.check_output([*inside, sys.executable, "-c", ask]))["VALUE"][0]


def check_the_chord_was_heard(folder):
    (take,) = folder.glob("*.mid")
    notes = {track.name: [m.note for m in track if m.type == "note_on"] for track in mido.MidiFile(take).tracks}
    assert notes["player"] == [PLAYED] and all(len(notes[voice]) == 1 for voice in ("alto", "tenor", "bass"))
    with wave.open(str(folder / "heard.wav")) as file:
        frames = np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, file.getnchannels()) / 32768
        rate, samples = file.getframerate(), frames[:, 0]
    assert all(hears(samples, rate, pitch) for line in notes.values() for pitch in line)
    assert not hears(samples, rate, 30) and np.abs(samples).max() < 0.95


def test_supercollider_sends_a_key_and_sounds_the_reply(jack_env, tmp_path):
    need("sclang", "scsynth", "jack_rec")
    (tmp_path / "main.scd").write_text(f"""
        "{PATCHES}/supercollider/ripieno.scd".load;
        fork {{
            while {{ File.exists("{tmp_path}/go").not }} {{ 0.05.wait }};
            MIDIIn.doNoteOnAction(0, 0, {PLAYED}, 90);
            while {{ File.exists("{tmp_path}/choose").not }} {{ 0.05.wait }};
            defer {{
                var views = Window.allWindows[0].view.children;
                var menus = views.select(_.isKindOf(PopUpMenu)), sliders = views.select(_.isKindOf(Slider));
                var fields = views.select(_.isKindOf(TextField));
                menus.last.valueAction = menus.last.items.indexOf('jazz');
                AppClock.play(Routine {{
                    while {{ menus[1].item != 'walking' }} {{ 0.05.wait }};
                    ("swing " ++ sliders[5].value.round(0.01) ++ " under " ++ views[1].string).postln;
                    fields[1].valueAction = "C | F";
                    while {{ fields[0].string != "chart" }} {{ 0.05.wait }};
                    "the chart is loaded".postln;
                }});
            }};
            while {{ File.exists("{tmp_path}/end").not }} {{ 0.05.wait }};
            s.quit({{ 0.exit }});
        }};
    """)
    env = {"QT_QPA_PLATFORM": "offscreen", "QTWEBENGINE_DISABLE_SANDBOX": "1", "HOME": str(tmp_path)}
    with namespace() as inside, Process(*inside, "sclang", tmp_path / "main.scd", env=env) as sclang:
        try:
            sclang.says("no server", 60)
            with serve(inside, tmp_path):
                sclang.says("Ripieno: connected")
                with Process("jack_rec", "-f", tmp_path / "heard.wav", "-d", 2, "SuperCollider:out_1") as recorder:
                    (tmp_path / "go").touch()
                    assert recorder.wait(20) == 0
                (tmp_path / "choose").touch()
                sclang.says(f"swing 0.6 under ({'|'.join(TEXTURES[1:])})")
                sclang.says("the chart is loaded")
        finally:
            (tmp_path / "choose").touch()
            (tmp_path / "end").touch()
            sclang.wait(20)
    assert "ERROR" not in sclang.said.replace("ERROR: Primitive '_InitMIDI' failed", ""), sclang.said
    check_the_chord_was_heard(tmp_path)


def test_pure_data_sends_a_key_and_sounds_the_reply(jack_env, tmp_path):
    need("pd", "jack_rec")
    # Stands in for a MIDI keyboard, which Pd cannot have without ALSA.
    (tmp_path / "key.pd").write_text(
        "#N canvas 0 0 99 99 12;\n#X obj 0 0 netreceive -u 3999;\n#X obj 0 40 s ripieno-key;\n"
        # And for the mouse.
        "#X obj 0 80 netreceive -u 3998;\n#X obj 0 120 s pd-ripieno-stage.pd;\n"
        "#X obj 0 160 netreceive -u 3997;\n#X obj 0 200 s pd;\n"
        "#X connect 0 0 1 0;\n#X connect 2 0 3 0;\n#X connect 4 0 5 0;\n"
    )
    opened = [
        word for patch in (PATCHES / "puredata" / "ripieno-stage.pd", tmp_path / "key.pd") for word in ("-open", patch)
    ]
    pd = ["pd", "-nogui", "-jack", "-nojackconnect", "-nomidi", "-nrt", "-noprefs", "-stderr"]
    with namespace() as inside, Process(*inside, *pd, *opened) as program:
        with serve(inside, tmp_path):
            program.says("ripieno-server: 1")
            with Process("jack_rec", "-f", tmp_path / "heard.wav", "-d", 2, "pure_data:output_1") as recorder:
                tell_pd(inside, 3999, f"{PLAYED} 90")
                assert recorder.wait(20) == 0
            program.says(f"ripieno-texture: symbol ({'|'.join(TEXTURES[1:])})")
            tell_pd(inside, 3998, "vis 1")
            for words in ("preset jazz", "chords C"):
                x, y = re.search(rf"msg (\d+) (\d+) {words}", opened[1].read_text("utf-8")).groups()
                tell_pd(inside, 3998, f"mouse {int(x) + 5} {int(y) + 5} 1 0")
            until(lambda: parameter_of(inside, "swing") == 0.6 and parameter_of(inside, "song") == "chart")
            program.says("ripieno-song: none 0")
        program.says("ripieno-server: 0")
        tell_pd(inside, 3997, "quit")  # JACK waits six seconds for a client that was killed
        program.wait(10)
    assert "couldn't create" not in program.said and "connection failed" not in program.said
    check_the_chord_was_heard(tmp_path)


def test_the_pure_data_help_opens():
    need("pd")
    command = [
        "pd",
        "-nogui",
        "-noaudio",
        "-nomidi",
        "-nrt",
        "-noprefs",
        "-stderr",
        "-open",
        PATCHES / "puredata" / "ripieno-help.pd",
    ]
    with namespace() as inside, Process(*inside, *command, "-send", "pd quit") as program:
        until(lambda: program.poll() is not None)
    assert program.returncode == 0 and "couldn't create" not in program.said and "connection failed" not in program.said


@pytest.mark.parametrize("name", ["max/ripieno-stage.maxpat", "puredata/ripieno-stage.pd", "supercollider/ripieno.scd"])
def test_each_stage_offers_every_texture_preset_and_song_control(name):
    words = set(re.findall(r"\w+", (PATCHES / name).read_text("utf-8")))
    assert {*TEXTURES, *PRESETS, "swing", "chords_per_bar"} <= words
    assert {"song", "chords", "bar", "loop", "intro", "verses", *SONG_STEPS, *PARAMETERS["dropout"].choices} <= words


def boxes(patcher):
    for box in (each["box"] for each in patcher["boxes"]):
        yield box
        yield from boxes(box["patcher"]) if "patcher" in box else ()


@pytest.mark.parametrize("path", sorted((PATCHES / "max").iterdir()), ids=lambda path: path.name)
def test_max_patches_agree_with_the_reference(path):
    """py2max carries Cycling '74's reference pages. Nothing here runs Max."""
    assert Patcher.from_file(path).lint() == []
    for box in boxes(json.loads(path.read_text("utf-8"))["patcher"]):
        if box["maxclass"] != "newobj" or "patcher" in box:
            continue
        name, *arguments = box["text"].split()
        page = maxref.get_object_info(name)
        formal = [arg for arg in page["objargs"] if arg["name"] != "OBJARG_NAME"]
        ports = {"route": (len(arguments) + 1,) * 2, "trigger": (1, len(arguments)), "udpsend": (1, 0)}
        assert (box["numinlets"], box["numoutlets"]) == ports.get(name, (len(page["inlets"]), len(page["outlets"]))), (
            name
        )
        if name not in ("route", "trigger", "pack", "unpack"):  # these take any number of any type
            assert len(arguments) <= len(formal), name
            for argument, arg in zip(arguments, formal):
                assert arg["type"] in ("symbol", "any", "anything") or float(argument) >= 0, name


@pytest.mark.parametrize("path", sorted((PATCHES / "max").iterdir()), ids=lambda path: path.name)
def test_max_listens_to_no_port_until_one_is_chosen(path):
    """With no argument these objects hear every port, and on macOS one of those is Ripieno's own."""
    texts = [
        box["text"].split()
        for box in boxes(json.loads(path.read_text("utf-8"))["patcher"])
        if box["maxclass"] == "newobj"
    ]
    assert all(words[1:] == ["none"] for words in texts if words[0] in ("notein", "midiin", "ctlin", "bendin"))
