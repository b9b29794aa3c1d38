"""The server's end of a process that looks after one device, and is started again if it dies.

Lines from the process are JSON lists that start with their kind. One kind is common to all:
["state", state, detail], where the state is "ok" while the device is there.
"""

import asyncio
import contextlib
import json
import socket
import subprocess
import sys
from collections.abc import Sequence

from ..conductor import Conductor
from .link import AFRESH

PATIENCE = 2.0  # seconds for a device to open at start-up, or to close
_MAX_UNSENT = 1 << 16  # bytes, past which a process has stopped reading
_FREE_TIME = 0.004  # seconds before the next note that are enough for taking up a device


def _start_process(module: str, arguments: Sequence[object]) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Away from the terminal, so that Ctrl-C or a closed console reaches the server alone."""
    ours, theirs = socket.socketpair()
    command = [sys.executable, "-P", "-m", module, json.dumps(arguments)]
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


async def _open(
    module: str,
    arguments: Sequence[object],
) -> tuple[subprocess.Popen[bytes], asyncio.StreamReader, asyncio.StreamWriter]:
    process, link = await asyncio.to_thread(_start_process, module, arguments)
    return process, *await asyncio.open_connection(sock=link)


def _end_process(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(PATIENCE)
    process.kill()
    process.wait()


class Child:
    """It runs from when it is made until `stop`. A subclass says what its messages mean."""

    what = "the process"  # that has ended, in a message

    def __init__(self, conductor: Conductor, label: str, module: str, arguments: Sequence[object]) -> None:
        self.conductor = conductor
        self.label = label
        self.state = "opening"
        self.detail = ""
        self.settled = asyncio.Event()
        self._writer: asyncio.StreamWriter | None = None
        self.task = asyncio.create_task(self._keep(module, arguments))

    def hear(self, kind: str, *values: object) -> None:
        """Any message but a state."""

    def connect(self, detail: str) -> None:
        """The device is there."""

    def explain(self, detail: str) -> None:
        """Why the device is not there."""

    def disconnect(self) -> None:
        """The device has gone, if it was ever there."""

    def stop(self) -> None:
        """`task` is done once the process has ended."""
        if not self.task.cancelling():  # a second time would cut that short
            self.task.cancel()

    def send(self, data: bytes) -> None:
        if not (writer := self._writer):
            return
        if writer.transport.get_write_buffer_size() > _MAX_UNSENT:
            writer.transport.abort()
        elif not writer.is_closing():
            writer.write(data)

    async def _keep(self, module: str, arguments: Sequence[object]) -> None:
        wait = 0.0
        while True:
            started = self.conductor.now()
            try:
                cause = await self._run_process(module, arguments)
            except Exception as error:
                cause = error
            if cause:
                self.conductor.fault(self.label, cause)
                self.state = "restarting"
                self.detail = ""
            self.settled.set()
            wait = 0.1 if self.conductor.now() - started > 5 else min(2 * wait + 0.1, 5)
            await asyncio.sleep(wait)

    async def _run_process(self, module: str, arguments: Sequence[object]) -> Exception | None:
        """Returns only if the process ends, with the fault if that is one."""
        starting = asyncio.create_task(_open(module, arguments))
        try:
            _, reader, self._writer = await asyncio.shield(starting)
            with contextlib.suppress(ConnectionError):
                async for line in reader:
                    kind, *values = json.loads(line)
                    if kind == "state":
                        await self._wait_for_gap()
                        self._change_state(*values)
                    else:
                        self.hear(kind, *values)
                    await asyncio.sleep(0)  # a flood must leave the loop to the music
        finally:
            self.disconnect()
            self._writer = None
            process, _, writer = await starting  # even if it was stopped as it started
            with contextlib.suppress(OSError):
                writer.write_eof()
            await asyncio.to_thread(_end_process, process)
            writer.transport.abort()
        if process.returncode == AFRESH:
            return None
        return ChildProcessError(f"{self.what} ended with status {process.returncode}, and is being started again")

    async def _wait_for_gap(self) -> None:
        """Let a beat that is nearly due go first: taking up or dropping a port costs about 1 ms."""
        conductor = self.conductor
        if (wait := conductor.exact_due() - conductor.now()) < _FREE_TIME:
            await asyncio.sleep(wait + _FREE_TIME / 2)

    def _change_state(self, state: str, detail: str) -> None:
        self.disconnect()
        if state == "ok":
            self.connect(detail)
        else:
            self.explain(detail)
        self.state = state
        self.detail = detail
        self.settled.set()
