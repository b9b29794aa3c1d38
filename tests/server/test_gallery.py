import asyncio
import json
import os
import random
import socket
import subprocess
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from peers import RIPIENO, ROOT, Osc, Process, Server, linux, message, small_disk, until
from rigs import Rig, playing
from soak import soak

from ripieno.agent import ACTIONS, PARAMETERS
from ripieno.art import Improviser
from ripieno.music import RipienoError
from ripieno.music.analysis.measures import motifs
from ripieno.server.config import Address, Broker, load_config
from ripieno.server.gallery.day import Gallery
from ripieno.server.gallery.state import State, Store
from ripieno.server.log import Log, log
from ripieno.server.mqtt.client import Mqtt
from ripieno.server.osc.receiver import OscIn
from ripieno.server.timing.priority import Priority
from ripieno.server.web.stage import Stage

MONDAY = datetime(2024, 1, 1)


@pytest.fixture
def config(tmp_path):
    def read(text, **flags):
        (tmp_path / "a.toml").write_bytes(text.encode())
        return load_config(tmp_path / "a.toml", flags)

    return read


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[parameters]\ntemop = 90", "parameters: unknown parameter 'temop': did you mean 'tempo'"),
        ("[parameters]\ntempo = 900", "parameters.tempo: tempo must be 20 to 300"),
        ("[paramters]", "did you mean 'parameters'"),
        ("tempo = 90", r"goes under \[parameters\]"),
        ('[[osc.out]]\nto = "a:b"', r"osc.out\[1\].to: .*HOST:PORT"),
        ('[[map]]\nosc = "/a"\npreset = "stil"', r"map\[1\].preset: .*did you mean 'still'"),
        ('[[map]]\nmqtt = "a/#/b"\nnote = 60', "not a topic"),
        ('[[map]]\ncc = 1\nparameter = "tempo"\nto = [0, 100]', "20 to 300"),
        ('[[map]]\nmqtt = "a"\naction = "stop"\nwhen = {action = "single"}', "when: must be a word"),
        ('[hours]\nmonday = "9-5"', "ambiguous"),
        ('[hours]\nmondy = "10:00-12:00"', "did you mean 'monday'"),
        ('[mqtt]\nbroker = "a"\npassword = "sesame"', "password_file"),
        ('[mqtt]\nbroker = "me:sesame@a:1"', "cannot go in an address"),
        ('[mqtt]\nbroker = "a"\nusername = ["sesame"]', "mqtt.username: must be text in quotes"),
        ('[mqtt]\nbroker = "a"\naccompany = "main"', "mqtt.accompany: must be another room"),
        ('osc.out = ["9", {to = "9", kind = "drit"}]', r"osc.out\[2\].kind: .*did you mean 'dirt'"),
        ("[[midi.in]]\nchannel = 2", r"midi.in\[1\].port: this key is missing"),
        (f"midi.out = {['a'] * 257}", "midi.out: there may be at most 256"),
        ("[presets.dusk]\ntempo = 5", "presets.dusk.tempo: tempo must be 20 to 300"),
        ("web.port = 70000", "web.port: must be 0 to 65535"),
        ("web.port = true", "web.port: must be a whole number"),
        ("drift.hold = nan", "drift.hold: must be a number"),
        ("drift.temop = [60, 70]", "drift: unknown key 'temop': did you mean 'tempo'"),
        ('id = "a/#"', "not an id"),
        ("a = " + "[" * 5000, "a.toml"),
    ],
)
def test_a_bad_config_gives_the_place_and_the_cause(config, text, cause):
    with pytest.raises(RipienoError, match=cause) as error:
        config(text)
    assert "sesame" not in str(error.value)


def test_flags_override_a_file_as_windows_saves_it(config, tmp_path):
    found = config('\ufeffstate = "kept"\r\n[parameters]\r\ntempo = 70\r\nkey = "bb"\r\n', parameters={"tempo": 90})
    assert found.parameters == {"tempo": 90, "key": "Bb"} and found.state == tmp_path / "kept"


def test_short_forms_mean_the_same_as_long_ones(config):
    short = config('save_every = 5\nosc.out = "9"\n[midi]\nclock = true\nout = {port = "a"}')
    long = config('save_every = 5.0\n[[osc.out]]\nto = "127.0.0.1:9"\n[midi]\nclock = true\n[[midi.out]]\nport = "a"')
    assert short == long and short.midi.ports[-1].clock


def test_opening_hours_with_fades_and_a_night(config):
    hours = config('[hours]\ndaily = "10am-6pm"\ntue = "closed"\nsun = ["12:00-13:00", "22:00-02:00"]\nfade = 60').hours
    moments = [(0, 9.9), (0, 10 + 1 / 120), (0, 14), (0, 18), (1, 14), (6, 11), (6, 23.99), (0, 1), (0, 3)]
    levels = [hours.level(MONDAY + timedelta(days=d, hours=h)) for d, h in moments]
    assert levels == pytest.approx([0, 0.5, 1, 0, 0, 0, 1, 1, 0])


@pytest.mark.parametrize("hours", ["19:00-01:30", "01:30-04:00", "19:00-02:00"])
@pytest.mark.parametrize("night", [datetime(2024, 10, 26, 12, tzinfo=UTC), datetime(2024, 3, 30, 12, tzinfo=UTC)])
def test_it_opens_and_closes_once_on_the_nights_when_the_clocks_change(config, hours, night):
    found, london = config(f'[hours]\ndaily = "{hours}"\nfade = 60').hours, ZoneInfo("Europe/London")
    levels = [found.level((night + timedelta(seconds=30 * n)).astimezone(london)) for n in range(2400)]
    assert np.abs(np.diff(levels)).sum() == pytest.approx(2)


def test_a_day_fades_in_drifts_yields_to_a_hand_and_closes(config):
    found, rig = (
        config('[hours]\nmon = "00:01-00:05"\n[drift]\ntempo = [50, 70]\nnovelty = [0.2, 0.4]\nhours = 0.02'),
        Rig(),
    )
    gallery = Gallery(rig.controls, "a", lambda: MONDAY + timedelta(seconds=rig.time))
    gallery.hours, gallery.drift = found.hours, found.drift
    rig.do("novelty", 0.0)
    rig.run(330)
    notes = rig.struck(1)
    assert 60 <= notes[0][0] < 62 and notes[-1][0] <= 300.5 and not rig.sounding()
    assert notes[0][3] < 10 < 50 < np.median([n[3] for n in notes]) and notes[-1][3] < 20
    assert 50 <= rig.agent.settings["tempo"] <= 70 and rig.agent.settings["novelty"] == 0


def test_mappings_scale_glide_switch_and_play(config):
    rig = Rig(mode="accompany")
    rig.mapper.use(
        config("""map = [
        {osc = "/d", parameter = "tempo", from = [400, 0], to = [60, 120], smooth = 2},
        {mqtt = "door", field = "open", preset = "wild", otherwise = "still"},
        {mqtt = "mat", note = 72}, {cc = 7, parameter = "volume"}]""").mappings
    )
    settings = rig.agent.settings
    rig.mapper.hear("osc", "/d", -5)
    rig.run(1.05)
    assert 95 < settings["tempo"] < 105
    rig.run(1.1)
    assert settings["tempo"] == 120
    for payload, novelty in (('{"open": true}', 1), ('{"open": "OFF"}', 0)):
        rig.mapper.hear("mqtt", "door", payload)
        assert settings["novelty"] == novelty
    with pytest.raises(RipienoError, match="JSON with the field 'open'"):
        rig.mapper.hear("mqtt", "door", "{}")
    rig.mapper.hear("mqtt", "mat", "on", stale=True)
    assert not rig.struck()
    rig.mapper.hear("mqtt", "mat", "on")
    assert len(rig.sounding()) == 3
    rig.run(30)
    rig.midi("B00700")
    assert not rig.sounding() and settings["volume"] == 0


def test_a_null_or_missing_field_leaves_the_other_mappings_to_work(config):
    rig = Rig()
    rig.mapper.use(
        config("""map = [
        {mqtt = "hall", field = "lux", parameter = "density"}, {mqtt = "hall", field = "a.b", parameter = "swing"},
        {mqtt = "hall", field = "people", parameter = "novelty"}]""").mappings
    )
    settings = rig.agent.settings
    with pytest.raises(RipienoError, match="field 'lux'"):  # never yet seen, so perhaps misspelt
        rig.mapper.hear("mqtt", "hall", '{"people": 0.1}')
    assert settings["novelty"] == 0.1
    for n, payload in enumerate(({"lux": None, "a": None}, {}, {"lux": "unavailable", "a": 3}), 2):
        rig.mapper.hear("mqtt", "hall", json.dumps(payload | {"people": n / 10}))
        assert (settings["density"], settings["swing"], settings["novelty"]) == (0.5, 0, n / 10)
    with pytest.raises(RipienoError, match="must be a number"):
        rig.mapper.hear("mqtt", "hall", '{"lux": "bright", "people": 1}')
    assert settings["novelty"] == 1


def test_a_buttons_words_can_be_mapped(config):
    rig = Rig()
    rig.mapper.use(
        config("""map = [
        {mqtt = "any", field = "action", action = "stop"}, {mqtt = "select", parameter = "mode"},
        {mqtt = "button", when = "single", action = "start"},
        {mqtt = "button", when = ["Shake", 3], preset = "wild"}]""").mappings
    )
    settings = rig.agent.settings
    for topic, payload, running, novelty in (
        ("any", '{"action": ""}', True, 0),
        ("any", '{"action": "single"}', False, 0),
        ("button", "double", False, 0),
        ("button", "shake", False, 1),
        ("button", "single", True, 1),
    ):
        rig.mapper.hear("mqtt", topic, payload)
        assert (rig.agent.status.running, settings["novelty"]) == (running, novelty)
    rig.mapper.hear("mqtt", "select", "Duet")
    assert settings["mode"] == "duet"


@pytest.mark.parametrize("by_hand", [[("tempo", 100)], [("tap",), ("tap",)]])
def test_a_glide_gives_way_to_a_hand_until_the_sensor_has_news(config, by_hand):
    rig = Rig()
    rig.mapper.use(config('map = [{osc = "/d", parameter = "tempo", to = [60, 200], smooth = 5}]').mappings)
    rig.mapper.hear("osc", "/d", 1)
    for each in by_hand:
        rig.run(0.6)
        rig.do(*each)
    for reading, tempo in ((1, 100), (0, 60)):
        rig.mapper.hear("osc", "/d", reading)
        rig.run(6)
        assert rig.agent.settings["tempo"] == pytest.approx(tempo)


def test_an_edit_is_taken_up_and_a_bad_one_changes_nothing(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text("[parameters]\ntempo = 200")
    with Server("--config", path, "--density", 0.9) as server:
        server.osc.expect("beat")
        path.write_text('[parameters]\ntempo = 100\nstyle = "nothing"')
        server.says("unknown style.*Nothing has changed")
        assert server.osc.expect("beat")[2] == 200
        path.write_text("[parameters]\ntempo = 150\ndensity = 0.1\n[presets.mine]\nswing = 0.5")
        server.osc.expect("param", "tempo", 150)
        server.osc.send("preset", "mine")
        server.osc.expect("param", "swing", 0.5)
        assert {p[1] for p in server.osc.of("param")} == {"tempo", "swing"}


def learnt_state():
    rig = Rig()
    for event in playing(start=1):
        rig.run(event.time - rig.time)
        rig.conductor.submit(event)
    rig.run(5)
    return State.of(rig.agent, {"tempo", "seed"}, {"tempo": 70}, {21: "novelty"})


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:999], lambda data: bytes(len(data))])
def test_damaged_state_is_kept_and_the_copy_before_it_used(tmp_path, damage):
    store, state = Store(tmp_path), learnt_state()
    store.save(state)
    store.save(state)
    (tmp_path / "state.npz").write_bytes(damage((tmp_path / "state.npz").read_bytes()))
    back = store.load()
    assert (back.settings, back.controllers, back.learnt.motifs) == (
        {"tempo": 80},
        {21: "novelty"},
        state.learnt.motifs,
    ) and state.learnt.motifs
    assert all((back.learnt.novelty[name] == array).all() for name, array in state.learnt.novelty.items())
    assert len(list(tmp_path.glob("state.npz.damaged-*"))) == 1
    assert back.overrides({"tempo": 70}) and not back.overrides({"tempo": 75})


def test_state_of_format_1_still_opens(tmp_path):
    (tmp_path / "state.npz").write_bytes((ROOT / "tests" / "server" / "state-format-1.npz").read_bytes())
    state, rig = Store(tmp_path).load(), Rig()
    rig.agent.restore(state.learnt)
    assert state.settings == {"tempo": 80} and rig.agent.snapshot().motifs
    assert len(rig.agent.snapshot().novelty["art0"]) > 1


def test_what_the_first_release_had_learnt_is_learnt_again_and_then_saved_whole(tmp_path):
    (tmp_path / "state.npz").write_bytes((ROOT / "tests" / "server" / "state-of-0.1.0.npz").read_bytes())
    store = Store(tmp_path)
    state = store.load()
    assert (state.settings, state.controllers) == ({"mode": "answer", "novelty": 0.4}, {21: "density"})
    assert state.learnt.motifs[:2] == [(5, -1, 1), (-1, 1, 2)]
    taught, untaught = Improviser(), Improviser()
    taught.restore(state.learnt.novelty)
    rng = np.random.default_rng(0)
    lines = (motifs([each.play(rng)[0] for _ in range(100)], 3) for each in (taught, untaught))
    known, by_chance = (sum(figure in state.learnt.motifs for figure in line) for line in lines)
    assert known > 10 + 2 * by_chance
    store.save(state)
    np.testing.assert_equal(store.load().learnt, state.learnt)


def test_settings_and_learning_come_back_after_a_kill(tmp_path):
    (tmp_path / "a.toml").write_text('state = "."\nsave_every = 0.1')
    with Server("--config", tmp_path / "a.toml") as server:
        server.osc.send("tempo", 222)
        for _ in range(4):
            server.osc.expect("beat")
        server.kill()
    assert len(Store(tmp_path).load().learnt.novelty["art0"])
    with Server("--config", tmp_path / "a.toml") as server:
        assert server.osc.expect("beat")[2] == 222


def test_a_full_disk_keeps_the_last_state_and_the_music(tmp_path):
    with small_disk(tmp_path) as disk:
        with Store(disk) as store:
            store.save(learnt_state())
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(1 << 20))
        with Server("--state", disk, "--record", disk) as server:
            server.says("No space left")
            server.osc.expect("beat")
        assert server.returncode == 0 and Store(disk).load().learnt.motifs


def test_a_second_server_is_refused_the_state_folder_until_the_first_has_gone(tmp_path):
    with Server("--state", tmp_path) as first:
        with Process(RIPIENO, "serve", "--no-midi", "--osc-port", 0, "--web-port", 0, "--state", tmp_path) as second:
            assert second.wait(20) == 1 and "another Ripieno is using the state folder" in second.said
        first.kill()
    with Server("--state", tmp_path) as third:
        third.osc.expect("beat")


def test_a_tapped_tempo_and_a_key_set_under_drift_come_back(tmp_path):
    config = tmp_path / "a.toml"
    config.write_text('state = "."\nsave_every = 0.1\n[parameters]\ntempo = 300\n[drift]\nhold = 0\nswing = [0, 0]')
    with Server("--config", config) as server:
        server.osc.send("key", "Eb")
        server.osc.expect("key", "Eb")
        server.osc.expect("beat")  # the new piece has begun, so there is one to close
        server.osc.send("cadence")
        until(lambda: server.osc.expect("phrase")[1])  # between pieces is when the key would drift
        for _ in range(2):
            server.osc.send("tap")
            server.osc.listen(0.5)
        tempo = server.osc.of("param")[-1][2]
        server.osc.listen(0.3)
        server.kill()
    with Server("--config", config) as server:
        assert server.osc.expect("key") == ("Eb",) and server.osc.expect("beat")[2] == pytest.approx(tempo) != 300


def test_a_disk_that_cannot_be_written_to_stops_nothing_and_is_used_once_it_can(tmp_path):
    (disk := tmp_path / "disk").write_text("in the way, even for root")
    (tmp_path / "a.toml").write_text('log = "disk/log"\nstate = "disk/state"\nrecord = "disk/takes"\nsave_every = 0.1')
    with Server("--config", tmp_path / "a.toml") as server:

        def states():
            return [server.health()["outputs"].get(name, "") for name in ("log", "state", "recording")]

        until(lambda: all(state.startswith("cannot write") for state in states()))
        disk.unlink()
        server.osc.send("nonsense")
        until(lambda: states() == ["ok"] * 3)
        assert server.said.count("The log file cannot write") == 1 and "nonsense" in (disk / "log").read_text()


def test_a_read_only_disk_with_damaged_state_still_plays(tmp_path):
    with small_disk(tmp_path) as disk:
        with Store(disk) as store:
            store.save(learnt_state())
        (disk / "state.npz").rename(disk / "state.previous.npz")
        (disk / "state.npz").write_bytes(b"cut short")
        (disk / "a.toml").write_text('log = "log"\nstate = "."\nrecord = "takes"')
        subprocess.run(["mount", "--bind", "-r", disk, disk], check=True)
        try:
            with Server("--config", disk / "a.toml") as server:
                server.says("(?s)(?=.*log file cannot write: Read-only)(?=.*is damaged)")
                server.osc.expect("beat")
        finally:
            subprocess.run(["umount", disk], check=True)
        assert server.returncode == 0


@linux
@pytest.mark.parametrize("closing", ["2>&-", ">&- 2>&- <&-"])
def test_it_starts_with_its_streams_closed(closing, tmp_path):
    (tmp_path / "a.toml").write_text('log = "log"')
    osc = Osc()
    flags = ("--osc-port", 0, "--web-port", 0, "--osc-out", osc.port, "--config", tmp_path / "a.toml")
    with Process("sh", "-c", f'exec "$@" {closing}', "sh", RIPIENO, "serve", *flags) as server:
        osc.expect("beat")
    assert server.returncode == 0 and (tmp_path / "log").read_text().count("Stage page") == 1


@pytest.mark.parametrize("name", ["x" * 300, "nul\\u0000", "."], ids=["long", "null", "folder"])
def test_reloading_outlasts_a_file_that_cannot_be_read(tmp_path, name):
    path = tmp_path / "a.toml"
    path.write_text("[parameters]\ntempo = 200")
    with Server("--config", path) as server:
        server.osc.expect("beat")
        path.write_text(f'[mqtt]\nbroker = "127.0.0.1:9"\nca_file = "{name}"')
        server.says("mqtt.ca_file: .*Nothing has changed")
        path.write_text("[parameters]\ntempo = 150")
        server.osc.expect("param", "tempo", 150)


@linux
def test_it_is_real_time_only_while_it_is_calm_and_not_made_nice(monkeypatch):
    policies, clock = [], {"now": 0.0, "used": 0.0, "nice": 0}
    monkeypatch.setattr(os, "sched_setscheduler", lambda _, policy, __: policies.append(policy & 7))
    monkeypatch.setattr(os, "nice", lambda _: clock["nice"])
    monkeypatch.setattr("time.perf_counter", lambda: clock["now"])
    monkeypatch.setattr("time.thread_time", lambda: clock["used"])
    priority = Priority()
    for load in (0.1, 0.9, 1.0, 0.1, 0.2):
        clock |= {"now": clock["now"] + 1, "used": clock["used"] + load}
        priority.review()
    clock["nice"] = 5
    assert not Priority().realtime and policies == [os.SCHED_FIFO, os.SCHED_OTHER, os.SCHED_FIFO]


@linux
def test_systemd_hears_ready_watchdog_and_stopping(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0ripieno-test-{os.getpid()}")
        systemd.settimeout(20)
        with Server(env={"NOTIFY_SOCKET": f"@ripieno-test-{os.getpid()}"}):
            assert [systemd.recv(99) for _ in range(2)] == [b"READY=1", b"WATCHDOG=1"]
        until(lambda: systemd.recv(99) == b"STOPPING=1")


def test_the_log_is_rate_limited_and_keeps_text_on_its_line(tmp_path):
    with Log(tmp_path / "log"):
        for _ in range(1000):
            log.warning("from %s", "a\nb\x1b[2J")
    lines = (tmp_path / "log").read_text().splitlines()
    assert len(lines) == 5 and lines[0].endswith("from a?b?[2J")


def test_a_short_soak():
    (day,) = soak(days=1, hours=0.25, visit_every=60)
    assert day["faults"] == day["stuck"] == day["repeats"] == 0 and day["notes"] > 500 and day["modes"] == 5


async def test_a_hundred_thousand_malformed_messages():
    rng, rig = random.Random(0), Rig()
    osc, stage = OscIn(rig.controls, rig.mapper, "127.0.0.1", 0), Stage(rig.controls, dict)
    mqtt = Mqtt(rig.controls, rig.mapper, Broker(Address("127.0.0.1", 9)), "main", dict)
    mqtt.task.cancel()
    names = [*(n for n in PARAMETERS if n != "clock"), *ACTIONS, *["note"] * 20, "chord", "preset", "learn", "", "a/b"]
    values = [
        0,
        1,
        -1,
        60,
        127,
        128,
        0.5,
        2**40,
        1e30,
        float("nan"),
        float("-inf"),
        "",
        "x" * 99,
        "alto",
        "G7",
        "é\n",
        True,
        None,
        [],
        "1e999",
        "²",
    ]

    def spoilt(data):
        data = bytearray(data)
        for _ in range(rng.choice([0, 1, 1, 3])):
            at = rng.randrange(len(data) + 1)
            data[at : at + rng.choice([0, 1, 1, 9])] = rng.randbytes(rng.choice([0, 1, 1, 4]))
        return bytes(data)

    for n in range(25_000):
        name, arguments = rng.choice(names), rng.choices(values, k=rng.randrange(4))
        osc.receive(spoilt(message(f"/ripieno/{name}", *arguments)), ("127.0.0.1", 9))
        stage.receive(spoilt(json.dumps([name, *arguments]).encode()).decode("latin-1"), "page 1")
        payload = dict(zip(["pitch", "velocity", "voice"], arguments)) if name == "note" else rng.choice(values)
        mqtt.receive(
            "ripieno/main/" + rng.choice([f"set/{name}", f"do/{name}", name]),
            spoilt(json.dumps(payload).encode()),
            False,
        )
        rig.input.hear(rig.time, spoilt(bytes([rng.randrange(128, 256), rng.randrange(128), rng.randrange(128)])))
        rig.run(0.002)
        if n % 500 == 0:
            rig.controls.set_all({p.name: p.default for p in PARAMETERS.values()})
            rig.do("start")
            rig.run(1)
            await asyncio.sleep(0)
    osc.close()
    rig.do("stop")
    assert rig.conductor.counts["faults"] == 0 and rig.conductor.counts["refused"] > 40_000
    assert len(rig.struck()) > 100 and not rig.sounding()
