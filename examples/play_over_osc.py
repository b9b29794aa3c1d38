"""Play a melody file to a running server in real time, and print the accompaniment that comes back.

python examples/play_over_osc.py examples/melody.abc [PORT]
"""

import select
import socket
import sys
import time

from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

from ripieno.music import read

score = read(sys.argv[1])
server = ("127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else 9400)
link = socket.socket(type=socket.SOCK_DGRAM)
link.bind(("127.0.0.1", 0))


def send(name, *arguments):
    link.sendto(build_msg(f"/ripieno/{name}", list(arguments)).dgram, server)


def listen_until(crotchets):
    while (left := start + (crotchets - score.start) * 60 / score.tempo - time.perf_counter()) > 0:
        if select.select([link], [], [], left)[0]:
            message = OscMessage(link.recv(1024))
            if message.address == "/ripieno/out/note" and message.params[2]:
                print(f"{time.perf_counter() - start:7.3f}", *message.params)


send("subscribe", link.getsockname()[1])
send("mode", "accompany")
start = time.perf_counter() + 0.3
for note in score.melody:
    listen_until(note.start)
    send("note", note.pitch, note.velocity)
    listen_until(note.end - 0.05)
    send("note", note.pitch, 0)
send("unsubscribe", link.getsockname()[1])
