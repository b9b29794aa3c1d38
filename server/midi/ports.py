"""The server's MIDI ports.

Each has a process of its own, `process.py`, which is started again if it dies.
"""

import asyncio
import contextlib
import json
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence

from ...music import RipienoError
from ..config.schema import VIRTUAL, MidiSource, MidiTarget
from ..controls import Controls
from ..log import log
from ..mappings import Mapper
from .messages import NOTE_OFF
from .receiver import MidiIn
from .sender import MidiOut

_MAX_UNSENT = 1 << 16  # bytes, past which a port's process has stopped reading
_PATIENCE = 2.0  # seconds for a port to open at start-up, or to close
_FREE_TIME = 0.004  # seconds before the next note that are enough for taking up a port
Wanted = MidiSource | MidiTarget


def _start_process(
    client_name: str,
    wanted: Wanted,
) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Away from the terminal, so that Ctrl-C or a closed console reaches the server alone."""
    ours, theirs = socket.socketpair()
    port = None if wanted.name == VIRTUAL else wanted.name
    arguments = json.dumps([client_name, isinstance(wanted, MidiSource), port])
    command = [sys.executable, "-P", "-m", f"{__package__}.process", arguments]
    quiet = subprocess.DEVNULL  # ALSA and JACK complain at length
    with theirs:
        if sys.platform != "win32":
            return subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=quiet, stderr=quiet, start_new_session=True
            ), ours
        # Windows hands a socket to a process by its id, which behind a launcher only the process
        # itself knows.
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=quiet,
            creationflags=subprocess.CREATE_NO_WINDOW,
        )
        assert process.stdin and process.stdout
        for end in (ours, theirs):  # there, the pair is TCP
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with process.stdout:
            with process.stdin:
                process.stdin.write(theirs.share(int(process.stdout.readline())))
            process.stdout.readline()  # it has the socket
        return process, ours


def _end_process(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_PATIENCE)
    process.kill()
    process.wait()


class _Port:
    def __init__(
        self,
        controls: Controls,
        mapper: Mapper,
        client_name: str,
        wanted: Wanted,
        say: Callable[[str], None],
    ) -> None:
        self._controls = controls
        self._mapper = mapper
        self._conductor = controls.conductor
        self._client_name = client_name
        self._wanted = wanted
        self._say = say
        self._input: MidiIn | None = None
        self._output: MidiOut | None = None
        # The channels and pitches that were sent before the output was last lost.
        self._struck: set[tuple[int, int]] = set()
        self._side = "in" if isinstance(wanted, MidiSource) else "out"
        self.label = f"midi {self._side} {wanted.name}"
        self.state = "opening"
        self.detail = ""
        self.settled = asyncio.Event()
        self.task = asyncio.create_task(self._keep())

    async def _keep(self) -> None:
        wait = 0.0
        while True:
            started = self._conductor.now()
            try:
                cause = await self._run_process()
            except Exception as error:
                cause = error
            self._conductor.fault(self.label, cause)
            self.state = "restarting"
            self.detail = ""
            self.settled.set()
            wait = 0.1 if self._conductor.now() - started > 5 else min(2 * wait + 0.1, 5)
            await asyncio.sleep(wait)

    async def _run_process(self) -> Exception:
        """Returns only if the process dies."""
        process, link = await asyncio.to_thread(_start_process, self._client_name, self._wanted)
        reader, writer = await asyncio.open_connection(sock=link)
        try:
            with contextlib.suppress(ConnectionError):
                async for line in reader:
                    kind, *values = json.loads(line)
                    if kind == "state":
                        await self._wait_for_gap()
                    self._hear(writer, kind, *values)
                    await asyncio.sleep(0)  # a flood must leave the loop to the music
        finally:
            self._disconnect()
            with contextlib.suppress(OSError):
                writer.write_eof()
            await asyncio.to_thread(_end_process, process)
            writer.transport.abort()
        return ChildProcessError(f"the MIDI library ended with status {process.returncode}, and is being started again")

    async def _wait_for_gap(self) -> None:
        """Let a beat that is nearly due go first: taking up or dropping a port costs about 1 ms."""
        conductor = self._conductor
        if (wait := conductor.exact_due() - conductor.now()) < _FREE_TIME:
            await asyncio.sleep(wait + _FREE_TIME / 2)

    def _hear(self, writer: asyncio.StreamWriter, kind: str, *values: object) -> None:
        match kind, values:
            case "midi", (float(time), list(message)) if self._input:
                try:
                    self._input.hear(time, bytes(message))
                except RipienoError as error:
                    self._controls.refuse(error, "MIDI")
            case "dropped", (int(count),) if self._input:
                self._conductor.counts["dropped"] += count
                self._input.gone()  # some of those may have been releases
            case "state", (str(state), str(detail)):
                self._disconnect()
                if state == "ok":
                    log.info("MIDI %sput: %s", self._side, detail)
                    self._connect(writer)
                else:
                    self._say(detail)
                self.state = state
                self.detail = detail
                self.settled.set()

    def _connect(self, writer: asyncio.StreamWriter) -> None:
        if isinstance(self._wanted, MidiSource):
            self._input = MidiIn(self._controls, self._mapper, self._wanted)
            return

        # Nobody knows which note-offs a synth missed as it went, and some ignore "all notes off".
        messages: list[tuple[int, ...]] = [(NOTE_OFF | channel, pitch, 0) for channel, pitch in self._struck]

        def commit() -> None:
            """A chord goes in one write, so that its last note leaves with its first."""
            lines = "".join(f"{bytes(message).hex()}\n" for message in messages)
            messages.clear()
            if writer.transport.get_write_buffer_size() > _MAX_UNSENT:
                writer.transport.abort()
            elif not writer.is_closing():
                writer.write(lines.encode())

        self._output = MidiOut(self._wanted, self._controls.settings, messages.append, commit)
        self._conductor.add(self._output)

    def _disconnect(self) -> None:
        if self._input:
            self._input.gone()
        if self._output:
            self._struck |= self._output.struck
            if self._output in self._conductor.outputs:
                self._conductor.remove(self._output)
        self._input = self._output = None


class MidiPorts:
    def __init__(self, controls: Controls, mapper: Mapper, client_name: str) -> None:
        self._controls = controls
        self._mapper = mapper
        self._client_name = client_name
        self._ports: dict[Wanted, _Port] = {}
        self._closing: set[asyncio.Task[None]] = set()

    @property
    def states(self) -> dict[str, str]:
        return {port.label: port.state for port in self._ports.values()}

    def want(self, ports: Sequence[Wanted]) -> None:
        for unwanted in self._ports.keys() - set(ports):
            task = self._ports.pop(unwanted).task
            task.cancel()
            task.add_done_callback(self._closing.discard)
            self._closing.add(task)
        for wanted in ports:
            if wanted not in self._ports:
                port = _Port(self._controls, self._mapper, self._client_name, wanted, self._say)
                self._ports[wanted] = port

    def _say(self, detail: str) -> None:
        """Once, however many ports it is true of."""
        if all(port.detail != detail for port in self._ports.values()):
            log.info("MIDI: %s", detail)

    async def settle(self) -> None:
        """Wait until each port is open or known to be missing, so synths hear the first chord."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                for port in self._ports.values():
                    await port.settled.wait()

    async def close(self) -> None:
        """One at a time, since JACK clients that close together can hang."""
        while self._ports or self._closing:
            self.want(list(self._ports)[1:])
            await asyncio.wait(self._closing)
