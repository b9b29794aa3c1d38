"""Real programs for the tests and benchmarks to talk to, all on loopback."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import threading
import time
import urllib.request
import uuid
from json import loads
from pathlib import Path

import pytest
from pythonosc.osc_message_builder import OscMessageBuilder
from pythonosc.osc_packet import OscPacket

ROOT = Path(__file__).parents[1]
RIPIENO = shutil.which("ripieno", path=sysconfig.get_path("scripts"))
WINDOWS = sys.platform == "win32"
linux = pytest.mark.skipif(WINDOWS, reason="it tests what only Unix has")


def lacking(what):
    """CI has every peer on Linux. Its run on Windows is without them."""
    (pytest.fail if os.environ.get("CI") and not WINDOWS else pytest.skip)(f"needs {what}")


def need(*programs):
    for program in programs:
        if WINDOWS or not shutil.which(program):
            lacking(program)


def until(condition, seconds=15):
    """Wait for another process to get somewhere."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def message(address, *arguments):
    builder = OscMessageBuilder(address)
    for argument in arguments:
        builder.add_arg(argument)
    return builder.build().dgram


class Process(subprocess.Popen):
    """Its output is kept in `said`. It is ended on the way out."""

    def __init__(self, *command, env=None, **options):
        self._log = bytearray()
        ours, theirs = os.pipe()
        self._reader = threading.Thread(target=self._read, args=(ours,), daemon=True)
        self._reader.start()
        options = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs} | options
        try:
            super().__init__([str(word) for word in command], env=os.environ | (env or {}), **options)
        finally:
            os.close(theirs)

    def _read(self, pipe):
        while data := os.read(pipe, 65536):
            self._log += data
        os.close(pipe)

    @property
    def said(self):
        if self.returncode is not None:
            self._reader.join(2)
        return self._log.decode(errors="replace").replace("\r\n", "\n")

    def says(self, pattern, seconds=20):
        def found():
            ended, match = self.poll() is not None, re.search(pattern, self.said)
            assert match or not ended, self.said
            return match

        try:
            return until(found, seconds)
        except AssertionError:
            raise AssertionError(f"never said {pattern!r}:\n{self.said[-3000:]}") from None

    def __exit__(self, *error):
        self.terminate()
        try:
            self.wait(10)
        except subprocess.TimeoutExpired:
            self.kill()
        super().__exit__(*error)


class Osc:
    """A socket that keeps all that it hears as (time, topic, *arguments)."""

    def __init__(self, to=None):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 21)
        self.socket.bind(("127.0.0.1", 0))
        self.port, self.to, self.heard = self.socket.getsockname()[1], to, []

    def send(self, name, *arguments):
        self.raw(message(name if name.startswith("/") else f"/ripieno/{name}", *arguments))

    def raw(self, data):
        self.socket.sendto(data, ("127.0.0.1", self.to))

    def read(self, seconds):
        self.socket.settimeout(max(seconds, 0))
        try:
            data = self.socket.recv(65536)
        except TimeoutError, BlockingIOError:
            return []
        now = time.perf_counter()
        new = [
            (now, m.message.address.removeprefix("/ripieno/out/"), *m.message.params) for m in OscPacket(data).messages
        ]
        self.heard += new
        return new

    def listen(self, seconds):
        deadline = time.perf_counter() + seconds
        while self.read(deadline - time.perf_counter()) or time.perf_counter() < deadline:
            pass

    def expect(self, *start, seconds=15):
        """The next message that starts like this."""
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            for heard in self.read(0.1):
                if heard[1 : len(start) + 1] == start:
                    return heard[2:]
        raise AssertionError(f"never heard {start}")

    def of(self, topic):
        return [(heard[0], *heard[2:]) for heard in self.heard if heard[1] == topic]

    def sounding(self):
        return {voice: pitch for voice, (pitch, velocity) in {n[1]: n[2:] for n in self.of("note")}.items() if velocity}


class Server(Process):
    """The installed command, on free ports, sending to `self.osc`."""

    def __init__(self, *flags, midi=False, program=(RIPIENO,), **options):
        self.osc = Osc()
        ports = ["--osc-port", 0, "--web-port", 0, "--osc-out", f"127.0.0.1:{self.osc.port}"]
        super().__init__(*program, "serve", "--no-browser", *ports, *["--no-midi"] * (not midi), *flags, **options)

    def __enter__(self):
        try:
            # Under Wine, beside other tests, a launch is many times slower than a real one.
            self.osc.to = int(self.says(r"OSC on \S+:(\d+)", seconds=90)[1])
            self.url = self.says(r"http://\S+/")[0]
        except BaseException:
            self.__exit__(None, None, None)
            raise
        return self

    def __exit__(self, *error):
        super().__exit__(*error)
        self.osc.socket.close()

    def health(self):
        with urllib.request.urlopen(self.url + "health", timeout=10) as response:
            return loads(response.read())


@contextlib.contextmanager
def jack(period=256):
    """A JACK server with no sound card. Yields the environment that finds it."""
    need("jackd", "jack_wait")
    # A fixed name for each worker: JACK has room for only eight, and never frees that of a server that was killed.
    name = f"ripieno-test{os.environ.get('PYTEST_XDIST_WORKER', '')}"
    env = {"JACK_DEFAULT_SERVER": name, "JACK_NO_AUDIO_RESERVATION": "1", "JACK_NO_START_SERVER": "1"}
    env["RIPIENO_MIDI"] = "jack"
    command = ["jackd", "-n", name, "--no-realtime", "-S", "-d", "dummy", "-r", 48000, "-p", period]
    with Process(*command, env=env), Process("jack_wait", "-w", "-t", 10, env=env) as waiter:
        assert waiter.wait() == 0
        yield env


class JackSinger:
    """A JACK program whose outputs stand for a microphone's channels. The last of them sings, at 48 kHz."""

    def __init__(self, name="Singer", channels=1):
        import jack

        self._client = jack.Client(name, no_start_server=True)
        self._port = [self._client.outports.register(f"out_{n}") for n in range(channels)][-1]
        self._left = []
        self.periods = []  # for each one of the latest sound: when it was handed over, and the samples left after it
        self._client.set_process_callback(self._process)
        self._client.activate()

    def _process(self, frames):
        out = self._port.get_array()
        out.fill(0)
        if len(left := self._left):
            out[: len(left)] = left[:frames]
            if self._left is left:
                self._left = left[frames:]
                self.periods.append((time.perf_counter(), len(left) - frames))

    def sing(self, samples):
        self.periods = []
        self._left = samples

    @property
    def is_singing(self):
        return len(self._left) > 0

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._client.deactivate()
        self._client.close()


@contextlib.contextmanager
def namespace():
    """A network of its own with only loopback. Yields the words that run a command there."""
    need("ip")
    name = f"ripieno-{uuid.uuid4().hex[:8]}"
    if subprocess.run(["ip", "netns", "add", name], capture_output=True).returncode:
        lacking("the right to make a network namespace")
    try:
        subprocess.run(["ip", "-n", name, "link", "set", "lo", "up"], check=True)
        yield ("ip", "netns", "exec", name)
    finally:
        subprocess.run(["ip", "netns", "del", name], check=True)


@contextlib.contextmanager
def small_disk(folder):
    """A disk of 1 MB, mounted under `folder`."""
    need("mount")
    (disk := folder / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], capture_output=True).returncode:
        lacking("the right to mount a small disk")
    try:
        yield disk
    finally:
        subprocess.run(["umount", disk], check=True)


@contextlib.contextmanager
def mosquitto(port, folder, *lines):
    program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin") or lacking("mosquitto")
    config = folder / "mosquitto.conf"
    config.write_text("\n".join(["user root", f"listener {port} 127.0.0.1", *(lines or ["allow_anonymous true"]), ""]))
    with Process(program, "-c", config) as broker:
        broker.says("running")
        yield broker
