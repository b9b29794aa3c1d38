"""`[mqtt]`: the broker, and the login that comes from other files or from the environment."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from ...music import VOICES, RipienoError
from ...support.toml import PlacedError, Table, Via, under
from .address import Address, checked_id, parse_address

_PORT = 1883
_TLS_PORT = 8883
NOT_ANOTHER_ROOM = 'must be another room and a voice, such as "hall/soprano"'


@dataclass(frozen=True)
class Broker:
    address: Address
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: bool = False
    ca_file: Path | None = None
    accompany: tuple[str, str] | None = None  # another room, and its voice


def _readable(path: Path) -> Path:
    try:
        path.open("rb").close()
    except OSError as error:
        raise RipienoError(error.strerror) from None
    return path


def _read_password(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig").rstrip("\r\n")
    except (OSError, ValueError) as error:
        raise RipienoError(getattr(error, "strerror", "it is not UTF-8 text")) from None


def _room_and_voice(text: str) -> tuple[str, str]:
    room, _, voice = text.partition("/")
    checked_id(room)
    if voice and voice not in VOICES:
        raise RipienoError(NOT_ANOTHER_ROOM)
    return room, voice or "soprano"


class MqttTable(Table, frozen=True):
    broker: str | None = None
    username: str | None = None
    password_file: Annotated[str, Via(Path, _read_password)] | None = None  # what the file holds
    tls: bool | None = None  # by default, whether there is a `ca_file`
    ca_file: Annotated[Path, Via(Path, _readable)] | None = None
    accompany: Annotated[tuple[str, str], Via(str, _room_and_voice)] | None = None


def broker_of(table: MqttTable) -> Broker | None:
    """Fill in what the table leaves to the environment. An empty table means no broker."""
    if table == MqttTable():
        return None
    if table.broker is None:
        raise PlacedError("this key is missing", "broker")
    tls = table.ca_file is not None if table.tls is None else table.tls
    with under("broker"):
        address = parse_address(table.broker, _TLS_PORT if tls else _PORT)
    username = os.getenv("RIPIENO_MQTT_USERNAME") if table.username is None else table.username
    password = table.password_file
    if password is None:
        password = os.getenv("RIPIENO_MQTT_PASSWORD")
    return Broker(address, username or None, password, tls, table.ca_file, table.accompany)
