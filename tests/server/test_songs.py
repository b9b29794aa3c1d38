import asyncio
import contextlib
import io
import os
import shutil
from datetime import datetime
from types import SimpleNamespace

import mido
import psutil
import pytest
from peers import ROOT, WINDOWS, Server, until
from rigs import Rig

from ripieno.agent import Beat, GoTo, LoadSong, Report, Set, prepare_song
from ripieno.cli.main import main
from ripieno.music import Metre, RipienoError
from ripieno.music.files.chart import parse_chart
from ripieno.server.config import Address, Broker, Mapping, MidiTarget, load_config
from ripieno.server.gallery.day import Gallery
from ripieno.server.gallery.drift import Drift
from ripieno.server.gallery.health import ClockWatch
from ripieno.server.gallery.state import State, Store
from ripieno.server.midi.clock import CLOCK, CONTINUE, POSITION, START, STOP
from ripieno.server.mqtt.client import Mqtt
from ripieno.server.osc.query import node
from ripieno.server.output import Output
from ripieno.server.recording.recorder import Recorder
from ripieno.server.songs import pieces, process, worker
from ripieno.server.songs.folder import MAX_FILES
from ripieno.server.songs.opening import song_settings
from ripieno.server.songs.process import Job

TUNE = 'X:1\nM:4/4\nL:1/4\nQ:1/4=132\nK:C\n"C"CDEF|"G"GABc|"F"AFAc|"C"c4|]\n'
FILES = ("2 Low_Tide.abc", "10 Café Waltz.ABC", "air.abc", "reel.abc", "reel.krn", "none.abc", "1812.abc")
SET = ["2 Low_Tide", "10 Café Waltz", "1812", "air", "none.abc", "reel.abc", "reel.krn"]


@pytest.fixture
def folder(tmp_path):
    (songs := tmp_path / "set").mkdir()
    for name in (*FILES, "._air.abc", "words.txt"):
        (songs / name).write_text(TUNE, "utf-8")
    (songs / "folder.abc").mkdir()
    (tmp_path / "outside.abc").write_text(TUNE, "utf-8")
    return songs


class Here:
    """A worker with no process."""

    def start(self):
        pass

    async def prepare(self, job, is_wanted):
        await asyncio.sleep(0)
        if isinstance(answer := process._answer(job), str):
            raise RipienoError(answer)
        return answer


class Stage(Rig):
    """It keeps the events that the agent is given, and the errors that clients are sent."""

    def __init__(self, **settings):
        super().__init__(**settings)
        self.songs = self.controls.songs
        self.songs.loader.worker = Here()
        self.events = []
        self.errors = []
        submit = self.conductor.submit
        self.conductor.submit = lambda event: (self.events.append(event), submit(event))
        ear = Output("ear")
        ear.announce = lambda topic, values: self.errors.extend(values if topic == "error" else ())
        self.conductor.add(ear)

    async def loaded(self, *messages):
        """The name and tempo of each song that these lead to."""
        for each in messages:
            self.do(*each)
        await asyncio.gather(*filter(None, [self.songs.loader.task]))
        loads = [event for event in self.events if isinstance(event, LoadSong)]
        self.events = [event for event in self.events if event not in loads]
        return [(load.song and load.song.name, load.tempo) for load in loads]


@pytest.fixture
async def stage(folder):
    stage = Stage()
    await stage.songs.look(folder)
    yield stage
    assert not stage.conductor.counts["faults"]
    assert not any(isinstance(event, Set) and event.name == "song" for event in stage.events)


async def test_a_song_goes_by_its_name_as_people_type_it_or_by_its_number(stage):
    assert node("/ripieno/song", stage.controls)["RANGE"] == [{"VALS": ["none", *SET]}]
    typed = {
        "2 Low_Tide": [["2 low tide"], ["LOW-TIDE.abc"], ["Low", "Tide"], [1], [1.0], ["1"]],
        "10 Café Waltz": [["cafe waltz"], ["10_cafe\u0301_waltz.mid"]],
        "1812": [[1812.0], [3]],
        "reel.abc": [["Reel.ABC"]],
        "none.abc": [["none.abc"]],
    }
    for name, ways in typed.items():
        assert {stage.songs.set_list.find(stage.controls.song_named(way)) for way in ways} == {name}
    assert await stage.loaded(("song/AIR", 1)) == [("air", None)]
    assert await stage.loaded(("song", "None")) == [(None, None)] and stage.agent.settings["song"] == "none"


async def test_a_name_that_fits_no_song_or_several_is_refused_with_near_ones(stage, folder):
    for text, cause in {
        "reel": "could be 'reel.abc' or 'reel.krn'",
        "lo tide": "did you mean '2 Low_Tide'",
        "waltz": "did you mean '10 Café Waltz'",
        "zzz": "such as '2 Low_Tide'",
        "outside": "unknown song",
        "../outside.abc": "never by a path",
        str(folder / "air.abc"): "never by a path",
        "8": "from 0 to 7",
    }.items():
        with pytest.raises(RipienoError, match=cause):
            stage.do("song", text)
    assert await stage.loaded() == []


async def test_a_bad_song_names_no_path_changes_nothing_and_can_be_stepped_over(stage, folder):
    (folder / "10 Café Waltz.ABC").write_text(TUNE.replace('"F"', '"Hm7"'), "utf-8")
    (folder / "1812.abc").unlink()
    found = [await stage.loaded(("next_song",)) for _ in range(3)]
    assert found == [[("2 Low_Tide", None)], [], []] and stage.agent.status.song.name == "2 Low_Tide"
    assert stage.errors[0].startswith("song '10 Café Waltz': bar 3: 'Hm7' is not a chord")
    assert stage.errors[1].startswith("song '1812': ") and folder.parent.name not in str(stage.errors)
    assert await stage.loaded(("next_song",)) == [("air", None)]


async def test_only_the_latest_request_wins_and_the_set_has_two_ends(stage):
    stage.do("song", "air")
    await asyncio.sleep(0)  # it is being read
    assert await stage.loaded(*[("previous_song",)] * 3) == [("2 Low_Tide", None)]
    with pytest.raises(RipienoError, match="first song"):
        stage.do("previous_song")
    assert await stage.loaded(("song", "air"), ("song", "none")) == [(None, None)]


async def test_the_list_follows_the_folder_and_outlasts_its_loss(stage, folder):
    (folder / "3 new.abc").write_text(TUNE, "utf-8")
    await stage.songs.look(folder)
    assert stage.songs.set_list.choices[:3] == ["none", "2 Low_Tide", "3 new"]
    shutil.rmtree(folder)
    for _ in range(2):
        await stage.songs.look(folder)
    assert len(stage.errors) == 1 and "cannot be read" in stage.errors[0] and len(stage.songs.set_list) == 8
    await stage.songs.look(None)
    assert stage.songs.set_list.choices == ["none"] and not stage.songs.set_list.states


async def test_a_folder_past_the_limit_is_refused(stage, folder, monkeypatch):
    monkeypatch.setattr("ripieno.server.songs.folder.MAX_FILES", MAX_FILES // 1000)
    await stage.songs.look(folder)
    assert "more than 2 files" in stage.errors[0]


async def test_a_tempo_loop_or_bar_that_comes_with_a_song_is_for_that_song(stage):
    stage.controls.presets.own = {"slow air": {"loop": "2-3", "tempo": 60.0, "song": "air"}}
    assert await stage.loaded(("preset", "slow air")) == [("air", 60)] and stage.agent.settings["loop"] == "2-3"
    assert await stage.loaded(("song", 1)) == [("2 Low_Tide", None)] and stage.agent.settings["loop"] == "off"
    assert "tempo" not in stage.controls.set_by_hand
    assert await stage.loaded(("song", 2), ("tempo", 70), ("bar", 3)) == [("10 Café Waltz", 70)]
    assert stage.events[-1] == GoTo(stage.time, 3)
    assert await stage.loaded(("song", "air"), ("loop", 3, 9)) == [("air", None)] and "no bar 9" in stage.errors[0]


def test_at_the_start_a_tempo_is_for_the_song_only_if_it_does_not_rank_below_it():
    assert song_settings([{"song": "a", "tempo": 60}, {"loop": "1-2"}]) == {"song": "a", "tempo": 60, "loop": "1-2"}
    assert song_settings([{"song": "a", "tempo": 60}, {"song": "b"}]) == {"song": "b"}
    assert song_settings([{"song": "a"}, {"song": "none"}]) == {}


async def test_bars_and_loops_are_checked_against_the_song(stage):
    for message in (("bar", 1), ("loop", "1-2")):
        with pytest.raises(RipienoError, match="until a song is loaded"):
            stage.do(*message)
    await stage.loaded(("song", "air"))
    for arguments, meant in (([2.0, 4.0], "2-4"), ([0], "off"), (["1-2"], "1-2"), ([3], "3-3")):
        stage.do("loop", *arguments)
        assert stage.agent.settings["loop"] == meant
    for message in (("bar", 5), ("bar",), ("bar", "x"), ("loop", 2, 5), ("loop", 3, 2)):
        with pytest.raises(RipienoError):
            stage.do(*message)
    assert stage.agent.settings["loop"] == "3-3" and not any(isinstance(each, GoTo) for each in stage.events)
    assert stage.songs.unsaved == {"loop"}


async def test_a_chart_takes_the_tempo_and_metre_in_force_and_is_not_saved(stage):
    words = ("chords", "C", "|", "F", "|", "G7")
    assert await stage.loaded(("tempo", 99), ("metre", "3/4"), words) == [("chart", 99)]
    assert stage.agent.status.song.end == 36 and stage.songs.unsaved == {"loop", "song"}
    assert await stage.loaded(("chords", "C | Hm")) == [] and "bar 2: 'Hm'" in stage.errors[0]
    await stage.loaded(("song", "air"))
    assert [name for name, _ in await stage.loaded(("song", "chart"))] == ["chart"]


async def test_a_pedal_a_program_change_and_a_knob_run_the_set(stage, tmp_path):
    (tmp_path / "a.toml").write_text(
        'map = [{cc = 67, action = "next_song"}, {program = true, parameter = "song"}, {cc = 20, parameter = "song"}]',
        "utf-8",
    )
    stage.mapper.use(load_config(tmp_path / "a.toml").mappings)
    for messages, names in (
        (["B0 43 46", "B0 43 60", "B0 43 7F", "B0 43 50", "B0 43 00"], ["2 Low_Tide"]),  # one press
        (["B0 43 7F", "B0 43 7F"], ["1812"]),  # two, of a switch that sends no release
        (["C0 03"], ["air"]),
        (["B0 14 10"], ["2 Low_Tide"]),
        (["B0 14 11"], []),
    ):
        stage.midi(*messages)
        assert [name for name, _ in await stage.loaded()] == names
    stage.mapper.use((Mapping(program=True, when=("1",), action="next_song"),))
    stage.midi("C0 05", "C0 00", "C0 05")
    assert await stage.loaded() == [("10 Café Waltz", None)]


async def test_mqtt_has_the_same_messages_and_a_stored_song_does_not_start_again(stage):
    mqtt = Mqtt(stage.controls, stage.mapper, Broker(Address("127.0.0.1", 9)), "main", dict)
    mqtt.task.cancel()
    published = []
    mqtt._publish = lambda *message: published.append(message)
    for topic, payload, retained, names in (
        ("do/chords", "C|G", False, ["chart"]),
        ("set/song", "Air", True, ["air"]),
        ("set/song", "Air", True, []),
        ("do/previous_song", "", False, ["1812"]),
        ("do/bar", "2", False, []),
    ):
        mqtt.receive(f"ripieno/main/{topic}", payload.encode(), retained)
        assert [name for name, _ in await stage.loaded()] == names
    assert stage.events[-1] == GoTo(stage.time, 2) and not stage.errors
    stage.conductor.add(mqtt)
    for name in ("air", "1812"):
        await stage.loaded(("song", name))
        stage.run(0.2)
        assert [each for each in published if each[0] == "out/song"][-1][1:] == (
            {"song": name, "state": "waiting", "verse": 1},
            True,
        )


async def test_a_song_that_waits_for_its_player_is_no_fault(stage):
    watch = ClockWatch(stage.controls)
    await stage.loaded(("song", "air"))
    stage.run(5)
    assert stage.conductor.song == ("waiting", 1) and not (watch.states or stage.errors or stage.struck(0.1))


async def test_drift_leaves_a_song_alone(stage, tmp_path):
    gallery = Gallery(stage.controls, "main", lambda: datetime(2030, 1, 1))
    gallery.drift = Drift((("tempo", 30.0, 40.0), ("density", 0.9, 1.0)))
    await stage.loaded(("song", "air"))
    stage.run(11)
    assert {event.name for event in stage.events if isinstance(event, Set)} - {"loop"} == {"density"}
    (tmp_path / "a.toml").write_text("[drift]\nverses = [1, 3]", "utf-8")
    with pytest.raises(RipienoError, match="unknown key 'verses'"):
        load_config(tmp_path / "a.toml")


def test_the_clock_and_the_recorder_follow_beats_that_jump_and_pause():
    rig = Rig(MidiTarget("synth", clock=True))
    rig.do("stop")
    rig.run(1)
    rig.sent.clear()
    rig.agent.settings["song"] = "a"
    recorder = Recorder(rig.conductor)
    intro, fermata, leap = [(-1, 3), (-1, 4), (0, 1)], [(0, 2), None, None, (0, 3)], [(9, 2), (9, 3), (9, 4), (3, 1)]
    for place in (*intro, *fermata, *leap):
        if place:
            rig.conductor._route([Beat(rig.time, *place, 120.0, 4, Metre())])
            recorder.note(rig.time, 0, 60, 80)
        rig.run(0.5)
    rig.conductor._route([Report(rig.time, "song", ("waiting", 1))])
    sent = [tuple(message) for _, *message in rig.sent]
    again = [(STOP,), (POSITION, 4, 0), (CONTINUE,)]
    assert [each for each in sent if each != (CLOCK,)] == [(POSITION, 8, 0), (CONTINUE,), *again, (STOP,)]
    assert sent.count((CLOCK,)) == 9 * 24 and (START,) not in sent
    now, onsets = 0, []
    for message in mido.MidiFile(file=io.BytesIO(recorder.take().midi())):
        now += message.time
        onsets += [now] * (message.type == "note_on")
    assert [round(at - onsets[0], 2) for at in onsets] == [0, 0.5, 1, 1.5, 3, 3.5, 4, 4.5, 5]


def test_a_song_comes_whole_from_its_pieces():
    song = prepare_song(parse_chart("|: C G | F | 3/4 Am :| x40"))
    sent = []
    pieces.send(SimpleNamespace(send=sent.append), song)
    assert vars(pieces.receive(SimpleNamespace(recv=iter(sent).__next__))) == vars(song)
    assert max(len(items) for _, items in sent[1:-1]) < 5


FAKE = """
import os, time

def run(server):
    server.send(None)
    while True:
        name = server.recv().name
        if name == "crash":
            os._exit(1)
        time.sleep(600 * (name == "endless"))
        server.send(str(os.getpid()))
"""


async def test_a_worker_that_crashes_hangs_or_is_not_wanted_is_replaced(tmp_path, monkeypatch):
    (tmp_path / "fake_worker.py").write_text(FAKE, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(worker, "_WORTH_FINISHING", 0)
    fake = worker.Worker(__import__("fake_worker").run)

    def prepare(name, *wanted):
        answers = iter(wanted)
        return fake.prepare(Job(tmp_path, name, ""), lambda: next(answers, True))

    async def pid():
        with pytest.raises(RipienoError, match=r"^\d+$") as answer:
            await prepare("pid")
        return int(str(answer.value))

    pids = [await pid()]
    with pytest.raises(RipienoError, match="stopped"):
        await prepare("crash")
    pids.append(await pid())
    with monkeypatch.context() as patch, pytest.raises(RipienoError, match="took more than"):
        patch.setattr(worker, "PATIENCE", 0.02)
        await prepare("endless")
    pids.append(await pid())
    assert await prepare("endless", True, False) is None
    assert len(set(pids)) == 3 and not any(map(psutil.pid_exists, pids))


def workers(server):
    return [each for each in psutil.Process(server.pid).children(True) if "spawn_main" in " ".join(each.cmdline())]


def has_ended(child):
    with contextlib.suppress(psutil.NoSuchProcess):
        return child.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_server_starts_on_a_file_runs_its_set_and_leaves_nothing_behind(folder, tmp_path):
    (tmp_path / "a.toml").write_text('songs = "set"\nstate = "state"\nsave_every = 0.05', "utf-8")
    with Server("--config", tmp_path / "a.toml", "--song", ROOT / "examples" / "song.abc", "--loop", "2-3") as server:
        server.osc.expect("song", "waiting", 1)
        server.osc.expect("param", "song", "song")
        server.osc.expect("param", "loop", "2-3")
        server.osc.send("next_song")
        server.osc.expect("param", "song", "2 Low_Tide")
        until(lambda: (state := Store(tmp_path / "state").load()) and state.settings == {"song": "2 Low_Tide"})
        server.osc.send("song", "SONG")
        server.osc.expect("param", "song", "song")
        until(lambda: Store(tmp_path / "state").load().settings == {})
        assert server.health()["faults"] == 0
        (child,) = workers(server)
        assert child.nice() == (psutil.BELOW_NORMAL_PRIORITY_CLASS if WINDOWS else min(os.nice(0) + 10, 19))
        server.kill()
    until(lambda: has_ended(child))


def test_a_saved_song_that_has_gone_stops_nothing_and_a_chart_needs_no_worker(tmp_path):
    with Store(tmp_path) as store:
        store.save(State({"song": "gone"}, {}, {}, Rig().agent.snapshot()))
    with Server("--state", tmp_path) as server:
        assert "unknown song 'gone'" in server.osc.expect("error")[0]
        server.osc.send("chords", "C | F | G7")
        server.osc.expect("param", "song", "chart")
        assert not workers(server)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--song", "lost.abc"], "lost.abc: no such file"), (["--song", "a", "--chords", "C"], "not both")],
)
def test_a_bad_flag_is_an_error(flags, cause, capsys):
    assert main(["serve", *flags]) == 1 and cause in capsys.readouterr().err


def test_a_bad_chart_on_the_command_line_plays_nothing():
    server = Server("--chords", "C | Hm7")
    with contextlib.closing(server.osc.socket), contextlib.ExitStack() as undo:
        undo.push(server)
        assert server.wait(20) == 1 and "ripieno: song 'chart': bar 2: 'Hm7' is not a chord" in server.said
        server.osc.listen(0)
        assert not server.osc.of("note")
