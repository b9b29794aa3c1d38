"""Joins the agent to its outputs, and contains the faults of each.

It tells the time but never waits.
"""

import math
from collections import Counter, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

from ..agent import STUCK, Agent
from ..agent.events import Beat, Do, Event, Hush, LetGo, NoteOut, Out, Pedal, Played, Report
from .echo import ECHO_WAIT, EchoGuard
from .log import log
from .output import Output, is_standing
from .timing.alarms import Alarms

LEAD = 0.02  # seconds before its time that a step is decided, when nobody is playing
_FREE_TIME = 0.012  # seconds that must be free before anything that can wait is done
_LONGEST_WAIT = 0.2  # after which a job is done even though there is never that much room
_ROOM = 0.005  # seconds before a note in which work that is ahead of its time waits, for twice that at most
_RECOVERY = 0.25  # of silence after a fault in the agent
_SETTLE = 0.004  # after a message, so that a burst of them is prepared for only once
_NO_SONG: tuple[Any, ...] = ("none", 0)


@dataclass
class PeriodicJob:
    period: float
    work: Callable[[], object]
    due: float = 0.0


class Conductor:
    def __init__(self, agent: Agent, now: Callable[[], float] = perf_counter) -> None:
        self.agent = agent
        self.now = now
        self.outputs: list[Output] = []
        self.texture: str | None = None  # that is sounding, or last did
        self.song = _NO_SONG  # its state, and the verse
        self.fade = 1.0  # scales velocities, for opening and closing
        self.lateness: deque[float] = deque(maxlen=1024)  # of recent beats, in seconds
        self.counts: Counter[str] = Counter()  # of dropped messages and faults
        self.wake: Callable[[], None] = lambda: None  # tells the timer that `due` has changed
        self._jobs: list[PeriodicJob] = []
        self.alarms = Alarms()
        self._echoes = EchoGuard()
        self._possible_echoes: dict[str, list[Played]] = {}  # by source: notes that may be echoes
        self._prepare = self._job_due = math.inf
        self._prepared = -math.inf
        self._beats: deque[float] = deque(maxlen=16)
        self._running = False
        self.last_played = -math.inf
        # When each player's key went down, for those that the page and recorder have down.
        self._keys: dict[tuple[str, int], float] = {}
        self.agent.lead = LEAD
        self.every(0.2, self._release_lost_keys)

    def add(self, output: Output) -> None:
        """Start sending to an output."""
        self.outputs.append(output)
        self.outputs.sort(key=lambda each: not each.precise)  # no synth waits for a recorder or the page
        # A crash may have left notes sounding there.
        self._guard(output, output.silence, self.now())
        if self.texture:  # which may not be named again for hours
            self._guard(output, output.put, Report(self.now(), "texture", (self.texture,)))
        if self.song != _NO_SONG:
            self._guard(output, output.put, Report(self.now(), "song", self.song))
        self.update_lead()

    def remove(self, output: Output) -> None:
        """Release an output's notes, and close it."""
        self._guard(output, output.silence, self.now())
        self._guard(output, output.close)
        self.outputs.remove(output)
        self.update_lead()

    def update_lead(self) -> None:
        """Have the agent decide early enough for the output that sends earliest."""
        self.agent.lead = LEAD + max((max(o.ahead - o.offset, 0) for o in self.outputs), default=0)

    def every(self, period: float, work: Callable[[], object]) -> None:
        """Small jobs, done between notes."""
        self._jobs.append(PeriodicJob(period, work, self.now()))
        self._job_due = self.now()

    def exact_due(self) -> float:
        """The next moment that can be heard."""
        due = self.agent.due() if self.agent.status.listening else math.inf
        precise = (output.due() for output in self.outputs if output.precise)
        return min([due, self.alarms.due(), *precise])

    def due(self) -> float:
        """When `tick` should next be called."""
        heard = self.exact_due()
        early = min([self.agent.due(), *(output.due() for output in self.outputs if not output.precise)])
        return min(heard, self._after_notes(early, heard), self._prepare, self._job_due)

    def _after_notes(self, due: float, heard: float) -> float:
        """When to do work that can wait a little, such as deciding the next step, so that it delays no note."""
        is_in_the_way = due < heard < min(max(due, self.now()) + _ROOM, due + 2 * _ROOM)
        return heard if is_in_the_way else due

    def tick(self) -> None:
        """Send what is due and advance the agent; then, if no note is near, do one small job."""
        self._flush()
        if self.alarms.due() <= self.now():
            self._contain("a timed message", self.alarms.pop())
        now = self.now()
        if (due := self.agent.due()) <= now and self._may_advance(due, now):
            self._run(self.agent.advance, now)
        if min(self._prepare, self._job_due) > now:
            return
        heard = self.exact_due()
        if heard - now < _FREE_TIME and all(now - job.due < _LONGEST_WAIT for job in self._jobs):
            self._prepare = max(self._prepare, heard)
            self._job_due = max(self._job_due, heard)
            return
        if self._prepare <= now:
            self._prepare = math.inf
            self._prepared = now
            self._attempt(self.agent.prepare)
        elif self._jobs:
            job = min(self._jobs, key=lambda job: job.due)
            job.due = now + job.period
            self._contain("a background job", job.work)
            self._job_due = min(job.due for job in self._jobs)

    def _may_advance(self, due: float, now: float) -> bool:
        """Under a player the agent's own moment can be heard, and so it never waits."""
        return self.agent.status.listening or self._after_notes(due, self.exact_due()) <= now

    def at(self, key: Hashable, time: float, work: Callable[[], object]) -> None:
        """Do `work` at `time`, in place of any that was waiting under this key."""
        self.alarms.set(key, time, work)
        self.wake()

    def submit(self, event: Event) -> None:
        """Hand an event to the agent, unless it is an echo, and send the reply."""
        if isinstance(event, Played | LetGo) and self._holds_back(event):
            return
        self._hear(event)

    def submit_sung(self, event: Event) -> None:
        """From a microphone, which tells the band's sound from the player's, and announces its own notes."""
        self._tell_agent(event)
        self.wake()

    def _tell_agent(self, event: Event) -> None:
        if isinstance(event, Played) and event.velocity:
            self.last_played = event.time
        if self.agent.due() < event.time:
            self._run(self.agent.advance, event.time)
        self._run(self.agent.hear, event)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Played) and event.velocity:
            self._echoes.accept(event)
        self._tell_agent(event)
        if isinstance(event, Played):
            self.announce("played", event.pitch, event.velocity, event.source)
            if event.velocity:
                self._keys[event.source, event.pitch] = event.time
            else:
                self._keys.pop((event.source, event.pitch), None)
        elif isinstance(event, Pedal):
            self.announce("pedal", event.down, event.source)
        elif isinstance(event, LetGo) and event.gone:
            self.announce("pedal", False, event.source)
        self.wake()

    def do(self, action: str) -> None:
        self.submit(Do(self.now(), action))

    def announce(self, topic: str, *values: Any) -> None:
        """Pass news from outside the music to every output, at once."""
        for output in self.outputs:
            self._guard(output, output.announce, topic, values)

    def fault(self, where: str, error: BaseException) -> None:
        """Count and log an unexpected error, which the music has survived."""
        self.counts["faults"] += 1
        log.error("Fault in %s, which was contained: %s: %s", where, type(error).__name__, error)

    def close(self) -> None:
        self.do("stop")
        for output in list(self.outputs):
            self.remove(output)

    def _release_lost_keys(self) -> None:
        """Release keys lost to a closed tab, an unplugged keyboard, a panic or a lost packet."""
        held = self.agent.status.keys_down
        now = self.now()
        lost = [key for key, since in self._keys.items() if key not in held or now - since > STUCK]
        for source, pitch in lost:
            del self._keys[source, pitch]
            self.announce("played", pitch, 0, source)

    def _holds_back(self, event: Played | LetGo) -> bool:
        """Drops an echo.

        A note that only looks like one waits a moment, for more of them to prove a loop.
        """
        source = event.source
        echoes = self._echoes
        if isinstance(event, Played) and event.velocity:
            known = echoes.is_loop(source)
            if echoes.is_copy(event):
                if not echoes.is_loop(source):
                    self._possible_echoes.setdefault(source, []).append(event)
                    self.at(
                        ("possible echo", source),
                        self._possible_echoes[source][0].time + ECHO_WAIT,
                        partial(self._accept_waiting, source),
                    )
                elif not known:
                    log.warning(
                        "Ripieno's own notes are coming back in on %s, and are ignored: unplug the loop", source
                    )
                    self._possible_echoes.pop(source, None)
                return True
        elif isinstance(event, Played) and all(
            note.pitch != event.pitch for note in self._possible_echoes.get(source, ())
        ):
            return False
        self._accept_waiting(source, event.time)
        return False

    def _accept_waiting(self, source: str, time: float | None = None) -> None:
        for note in self._possible_echoes.pop(source, ()):
            self._hear(replace(note, time=self.now() if time is None else time))

    def _contain(self, where: str, work: Callable[[], object]) -> None:
        try:
            work()
        except Exception as error:
            self.fault(where, error)

    def _attempt(self, work: Callable[..., list[Out] | None], *arguments: Any) -> list[Out]:
        try:
            return work(*arguments) or []
        except Exception as error:
            self.fault("the agent", error)
            self.agent.recover(self.now() + _RECOVERY)
            return [Hush(self.now())]

    def _run(self, work: Callable[[Any], list[Out]], argument: Any) -> None:
        if out := self._attempt(work, argument):
            self._route(out)
        self._prepare = min(self._prepare, max(self.now() + _SETTLE, self._prepared + 5 * _SETTLE))
        if self.agent.status.running != self._running:
            self._running = self.agent.status.running
            self.announce("running", self._running)

    def _route(self, out: list[Out]) -> None:
        for item in out:
            if isinstance(item, Hush):
                self._beats.clear()
            elif isinstance(item, Beat):
                self._beats.append(item.time)
            elif isinstance(item, NoteOut) and item.velocity:
                faded = max(round(item.velocity * self.fade), 1)
                item.velocity = self._echoes.send(item.time, item.pitch, faded)
            elif is_standing(item) and item.topic == "song":
                self.song = item.values
            elif is_standing(item):
                self.texture = str(item.values[0])
        now = self.now()
        self._note_lateness(now)
        for output in self.outputs:  # each sends what is due before the next is given anything
            for item in out:
                if isinstance(item, Hush):
                    self._guard(output, output.silence, item.time)
                else:
                    self._guard(output, output.put, item)
            if output.due() <= now:
                self._guard(output, output.flush, now)

    def _note_lateness(self, now: float) -> None:
        while self._beats and self._beats[0] <= now:
            self.lateness.append(now - self._beats.popleft())

    def _flush(self) -> None:
        now = self.now()
        self._note_lateness(now)
        for output in self.outputs:
            if output.due() <= now:
                self._guard(output, output.flush, now)

    def _guard(self, output: Output, work: Callable[..., None], *arguments: Any) -> None:
        try:
            work(*arguments)
        except Exception as error:
            output.state = f"failed: {type(error).__name__}"
            self.fault(output.name, error)
