"""OSC bytes in and out. python-osc reads the messages, once they are known to be safe for it."""

import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.osc_message_builder import OscMessageBuilder

from ...music import RipienoError

MAX_DEPTH = 8
MAX_MESSAGES = 256
MAX_ARGUMENTS = 64
_BUNDLE = b"#bundle\0"
_NTP_EPOCH = 2208988800  # seconds from 1900 to 1970
_AT_ONCE = 1  # the time tag that means no time
_HEAD = re.compile(rb"(/[^\0]{0,255})\0{1,4}(?:,([^\0]*)\0{1,4})?")
_SIZES = {"i": 4, "f": 4, "h": 8, "d": 8, "T": 0, "F": 0, "N": 0, "I": 0, "s": 4}
# Its time in Unix seconds if it has one, its address and its arguments.
Message = tuple[float | None, str, list[Any]]


def decode(data: bytes) -> list[Message]:
    """All of a packet's messages, or an error and none of them."""
    messages = []
    for message in _walk(data, None, 0):
        messages.append(message)
        if len(messages) > MAX_MESSAGES:
            raise RipienoError(f"an OSC packet may hold at most {MAX_MESSAGES} messages")
    return messages


def _walk(data: bytes, time: float | None, depth: int) -> Iterator[Message]:
    if not data.startswith(_BUNDLE):
        yield (time, *_message(data))
        return
    if depth >= MAX_DEPTH or len(data) < 16:
        raise RipienoError(f"an OSC bundle is cut short, or nested more than {MAX_DEPTH} deep")
    tag = int.from_bytes(data[8:16])
    if tag > _AT_ONCE:
        time = tag / 2**32 - _NTP_EPOCH
    at = 16
    while at < len(data):
        size = int.from_bytes(data[at : at + 4], signed=True)
        if not 0 < size <= len(data) - at - 4:
            raise RipienoError("an element of an OSC bundle has an impossible size")
        yield from _walk(data[at + 4 : at + 4 + size], time, depth + 1)
        at += 4 + size


def _padded(length: int) -> int:
    return length // 4 * 4 + 4


def _size(tag: str, value: Any) -> int:
    return _padded(len(value.encode())) if tag == "s" else _SIZES[tag]


def _message(data: bytes) -> tuple[str, list[Any]]:
    head = _HEAD.match(data)
    if not head:
        raise RipienoError("that is not OSC: a message starts with an address such as /ripieno/start")
    tags = (head[2] or b"").decode("latin-1").replace("S", "s")  # a symbol is laid out as a string
    if len(tags) > MAX_ARGUMENTS or not set(tags) <= _SIZES.keys():
        raise RipienoError(f"OSC arguments must be at most {MAX_ARGUMENTS} numbers, strings or booleans")
    at = _padded(len(head[1])) + 1
    try:
        message = OscMessage(data[:at] + tags.replace("I", "T").encode() + data[at + len(tags) :])
    except (ParseError, ValueError, IndexError) as error:
        raise RipienoError("an OSC message is cut short, or its text is not UTF-8") from error
    arguments = message.params
    size = sum(_size(tag, value) for tag, value in zip(tags, arguments))
    end = at - 1 + _padded(len(tags) + 1) + size
    if len(arguments) != len(tags) or (tags and end > len(data)):
        raise RipienoError("an OSC message is cut short")
    # An impulse is a bare message, and a 32-bit 0.3 is meant as 0.3.
    typed = zip(tags.rstrip("I"), arguments)
    values = [float(str(np.float32(value))) if tag == "f" else value for tag, value in typed]
    return message.address, values


@lru_cache(4096, typed=True)
def encode(address: str, *arguments: Any) -> bytes:
    """Only the types i, f and s, which every receiver knows."""
    builder = OscMessageBuilder(address)
    for value in arguments:
        if isinstance(value, int):
            builder.add_arg(int(value), "i")
        else:
            builder.add_arg(value, "f" if isinstance(value, float) else "s")
    return builder.build().dgram


def bundle(time: float, message: bytes) -> bytes:
    return _BUNDLE + struct.pack(">Qi", int((time + _NTP_EPOCH) * 2**32), len(message)) + message
