"""Microphones: the installed command, with real JACK audio and Chromium's microphone; and the parts between."""

import asyncio
import contextlib
import io
import json
import shutil
import subprocess
import sys
import urllib.request
import wave
from time import perf_counter

import aiohttp
import mido
import numpy as np
import psutil
import pytest
from peers import RIPIENO, WINDOWS, JackSinger, Osc, Process, Server, jack, linux, need, until
from playwright.sync_api import expect, sync_playwright
from rigs import Rig

from ripieno.agent import NoteOut
from ripieno.models.hearing import Change
from ripieno.models.hearing.training.sound import Heard, tones
from ripieno.music import RipienoError
from ripieno.server.audio.band import BandNews
from ripieno.server.audio.timed import Block, TimedTracker
from ripieno.server.config import AudioSource, load_config
from ripieno.server.recording.recorder import RecentRecorder
from ripieno.server.web.microphones import MAX_FRAME, MAX_MICROPHONES

RATE = 48000
HOP = 384
PLAYER = 4  # its channel in a take
LISTENING = ("--mode", "accompany", "--clock", "osc")  # with no clock, only a player's note is answered


def singing(*pitches, last=0.3):
    """After a moment's quiet, each for 0.3 s but the last."""
    notes = [Heard(0.2 + 0.3 * n, pitch, 0.47 + 0.3 * n) for n, pitch in enumerate(pitches)]
    notes[-1] = notes[-1]._replace(end=notes[-1].onset + last)
    return with_hiss(tones(notes, RATE))


def with_hiss(sound):
    return (sound + np.random.default_rng(0).normal(0, 1e-4, len(sound))).astype(np.float32)


def as_bytes(sound):
    return (sound.clip(-1, 1) * 32767).astype("<i2").tobytes()


def player_notes(data):
    """Each one's pitch, start and end."""
    now = 0.0
    notes = []
    for message in mido.MidiFile(file=io.BytesIO(data)):
        now += message.time
        if message.type == "note_on" and message.channel == PLAYER:
            notes.append([message.note, now])
        elif message.type == "note_off" and message.channel == PLAYER:
            next(note for note in notes if note[0] == message.note and len(note) == 2).append(now)
    return notes


def take(server):
    with urllib.request.urlopen(server.url + "take.mid", timeout=10) as response:
        return response.read()


def is_released(server):
    """A take ends whatever still sounds at the moment that it is made, so only then are two the same."""
    return player_notes(take(server)) == player_notes(take(server)) == player_notes(take(server))


def audio_processes(server):
    found = []
    for child in psutil.Process(server.pid).children(True):
        with contextlib.suppress(psutil.Error):
            found += [child] * ("audio.process" in " ".join(child.cmdline()))
    return found


def test_a_device_comes_late_is_accompanied_outlives_jack_and_goes(tmp_path, monkeypatch):
    (tmp_path / "a.toml").write_text('audio.in = {device = "singer", channel = 2, voice = "bass"}', "utf-8")

    def state():
        return server.health()["outputs"]["audio in singer channel 2"]

    with contextlib.ExitStack() as first:
        for name, value in first.enter_context(jack()).items():
            monkeypatch.setenv(name, value)
        with Server("--config", tmp_path / "a.toml", *LISTENING) as server:
            server.says("waiting for an input named 'singer'")
            assert state() == "waiting"
            with JackSinger(channels=2) as singer:
                server.says(r"channel 2 of 'Singer' \(JACK, 48000 Hz, 2 channels\)")
                singer.sing(singing(55, 52, 48, last=5))
                server.osc.expect("note")
                until(lambda: {52, 48} <= {note[0] for note in player_notes(take(server))})  # an xrun may split one
                server.osc.listen(0.01)
                assert set(server.osc.sounding()) == {"soprano", "alto", "tenor"} and not is_released(server)
                assert server.health()["faults"] == 0  # PortAudio may crash as JACK goes, which is contained
                first.close()
                until(lambda: state() != "ok")
                assert is_released(server)
            with jack():
                with JackSinger(channels=2) as singer:
                    until(lambda: state() == "ok")
                    singer.sing(singing(59, 57, last=5))
                    until(lambda: 57 in {note[0] for note in player_notes(take(server))})
                server.says("'Singer' has been disconnected")
                assert state() == "waiting" and is_released(server)
                (child,) = audio_processes(server)
                server.terminate()
                assert server.wait(10) == 0 and not child.is_running()


def test_doctor_lists_devices_and_shows_the_pitch_of_the_one_that_is_named(jack_env):
    flags = ("--osc-port", 0, "--web-port", 0, "--listen", 1, "--audio-in", "sing", "--audio-in", "organ")
    synth = Osc()
    flags += ("--osc-out", f"127.0.0.1:{synth.port}")
    with synth.socket, JackSinger() as singer, Process(RIPIENO, "doctor", *flags) as doctor:
        doctor.says("Listening for")
        singer.sing(singing(69.2, last=2))
        assert doctor.wait(20) == 1 and "no audio input named 'organ'" in doctor.said
        assert "'system' (JACK, 48000 Hz, 2 channels), the default" in doctor.said and "system: [" not in doctor.said
        assert abs(int(doctor.says(r"heard Singer: \[#+ +\] +-\d+ dB.* A4 (\S+) cents")[1]) - 20) <= 15


def test_chromiums_microphone_is_refused_then_heard_and_let_go_with_its_tab(tmp_path):
    need("chromium")
    with wave.open(str(tmp_path / "sung.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(as_bytes(singing(69, last=1.2)[: int(1.5 * RATE)]))  # which Chromium repeats
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={tmp_path / 'sung.wav'}"]
    flags += ["--deny-permission-prompts", "--disable-background-networking", "--disable-component-update"]
    with Server(*LISTENING) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url)
        page.wait_for_selector("#set-tempo", state="attached")
        page.click("#microphone")
        expect(page.locator("#notice")).to_contain_text("Permission to use the microphone was refused")
        assert not audio_processes(server)
        page.context.grant_permissions(["microphone"])
        page.click("#microphone")
        page.wait_for_function("() => heard.textContent === 'A4' && level.value > -30")
        server.osc.expect("note")
        assert server.health()["outputs"]["page microphone 1"] == "ok"
        page.close()
        until(lambda: "page microphone 1" not in server.health()["outputs"])
        assert {note[0] for note in player_notes(take(server))} == {69} and is_released(server)
        assert not audio_processes(server) and not errors


@pytest.mark.skipif(WINDOWS, reason="its processes take half a minute to start under Wine")
async def test_the_microphones_socket_has_limits_and_says_once_what_is_wrong_with_the_sound():
    notices = []

    async def last_word(socket):
        async for message in socket:
            kind, text, *_ = message.json()
            if kind == "refused":
                return text
            notices.extend([text] * (kind == "notice"))
        return str(socket.close_code)

    async def refusal(rate):
        async with session.ws_connect(f"{server.url}microphone?rate={rate}") as socket:
            return await last_word(socket)

    def is_waiting():
        return server.health()["outputs"]["page microphone 1"] == "waiting"

    with Server(*LISTENING) as server:
        async with asyncio.timeout(60), aiohttp.ClientSession() as session, contextlib.AsyncExitStack() as sockets:
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await session.ws_connect(server.url + "microphone?rate=8000", origin="http://example.test")
            assert "8000 to 192000" in await refusal(100) and not audio_processes(server)
            opened = [session.ws_connect(server.url + "microphone?rate=8000") for _ in range(MAX_MICROPHONES)]
            first, *others = [await sockets.enter_async_context(each) for each in opened]
            reading = asyncio.create_task(last_word(first))
            assert "at most 4" in await refusal(8000)
            wrong = {"16-bit": [b"odd"], "faster": [bytes(MAX_FRAME)] * 40, "1009": [bytes(MAX_FRAME + 2)]}
            for socket, (cause, frames) in zip(others, wrong.items()):
                for frame in frames:
                    await socket.send_bytes(frame)
                assert cause in await last_word(socket)
            await asyncio.to_thread(until, is_waiting, 40)
            loud = as_bytes(np.sign(np.sin(np.arange(MAX_FRAME // 2) / 3)))
            for frame in [loud, *[bytes(MAX_FRAME)] * 7] * 2 + [loud]:
                await first.send_bytes(frame)
            await asyncio.to_thread(until, lambda: len(notices) > 1 and is_waiting())  # as it is once the sound stops
            await first.send_str("text")
            assert "binary frames" in await reading
            assert len(notices) == 2 and "clipping" in notices[0] and "digital silence" in notices[1]
        assert server.health()["faults"] == 0


@linux
def test_no_audio_library_is_loaded_unless_it_is_asked_for_and_a_missing_one_is_named():
    code = """
import ctypes.util, sys, ripieno.cli.serve, ripieno.server.audio.system as system
assert "sounddevice" not in sys.modules
ctypes.util.find_library = lambda name: None
system.AudioSystem().devices()
"""
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "AssertionError" not in ran.stderr
    assert "libportaudio2" in ran.stderr if sys.platform == "linux" else ran.returncode == 0  # elsewhere it has its own


@pytest.mark.parametrize("is_flagged", [True, False])
def test_a_notes_start_survives_drift_late_blocks_and_lost_sound(is_flagged):
    rng = np.random.default_rng(0)
    start = perf_counter() - 100
    sound = with_hiss(tones([Heard(1, 60, 1.4), Heard(2.2 if is_flagged else 3.2, 64, 3.6)], RATE))
    exact = TimedTracker(RATE)
    rough = TimedTracker(RATE)
    errors = []
    for at in range(0, len(sound) - HOP, HOP):
        seconds = (at + HOP) / RATE
        slip = seconds / 1000 + 0.3 * (seconds > 2)  # a sound card's clock is ten times as good
        late = rng.exponential(0.01) + 0.2 * (0.9 < seconds < 1.2)
        truth = exact.hear(Block(sound[at : at + HOP], start + seconds))
        found = rough.hear(Block(sound[at : at + HOP], start + seconds + slip + late, is_flagged and at == 2 * RATE))
        errors += [b.began - a.began - slip for a, b in zip(truth, found) if a.change is Change.START]
    assert errors == pytest.approx([0, 0], abs=0.003)


def test_a_microphone_is_told_what_the_band_sounds_even_if_it_began_before():
    rig = Rig(key="G")
    rig.run(1)
    band = BandNews(rig.conductor)
    lines = []

    def play(voice, pitch, velocity):
        band.put(NoteOut(rig.time, voice, pitch, velocity))
        band.flush(rig.time)

    play(3, 43, 70)
    band.subscribe(lambda data: lines.extend(map(json.loads, data.splitlines())))
    for note in ((1, 62, 60), (2, 62, 61), (1, 62, 0), (2, 59, 60)):
        play(*note)
    band.silence(rig.time)
    own = [tuple(line[2:]) for line in lines if line[0] == "own"]
    assert own == [(43, 70), (62, 60), (62, 61), (62, 0), (62, 0), (59, 60), (43, 0), (59, 0)]
    assert [line for line in lines if line[0] == "expect"] == [["expect", 0b1010_1101_0101, 0]]


def test_a_sung_note_is_recorded_at_its_real_times_with_its_corrected_pitch():
    rig = Rig(mode="accompany")
    recorder = RecentRecorder(rig.conductor)
    news = [
        (1.05, "sung", 60, 80, 1.0),
        (1.2, "corrected", 61),
        (1.56, "sung", 61, 0, 1.5),
        (1.56, "sung", 61, 80, 1.5),
    ]
    for time, topic, *values in [*news, (2.1, "sung", 61, 0, 2.0)]:
        rig.run(time - rig.time)
        rig.conductor.announce(topic, "audio in", *values)
    notes = np.array(player_notes(recorder.take().midi()))
    assert notes[:, 0].tolist() == [61, 61]
    assert notes[:, 1:] - notes[0, 1] == pytest.approx(np.array([[0, 0.5], [0.5, 1]]), abs=0.003)


def test_the_config_names_devices_as_it_does_midi_inputs():
    def sources(*given):
        return load_config(None, {"audio": {"in": list(given)}}).audio.sources

    assert not load_config(None).audio.sources
    assert sources("USB", {"device": "USB", "channel": 2}) == (AudioSource("USB"), AudioSource("USB", 2))
    for given, cause in (
        ([" "], r"audio.in\[1\].device: give part"),
        ([{"device": "a", "channel": 0}], "channel: must be 1 to"),
        (["a", "a"], "named twice"),
        ("abcdefghi", "8 at most"),
    ):
        with pytest.raises(RipienoError, match=cause):
            sources(*given)
