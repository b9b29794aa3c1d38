"""Laying the flags over the file."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ...agent.parameters import PARAMETERS
from ...support.toml import PlacedError, convert, convert_key, opened
from .schema import Config


def load_config(path: Path | None, flags: dict[str, Any] | None = None) -> Config:
    """Read and check a set-up. `flags` has the file's own layout, and overrides it."""
    with opened(path) if path else nullcontext({}) as top:
        for key in top.keys() & PARAMETERS.keys():
            raise PlacedError("a parameter goes under [parameters]", key)
        if "mqtt" in top and "password" in convert_key(top, "mqtt", dict):
            advice = "use password_file, or RIPIENO_MQTT_PASSWORD"
            raise PlacedError(f"keep it out of this file: {advice}", "mqtt", "password")
        for key, value in (flags or {}).items():
            merges = isinstance(value, dict) and key in top
            top[key] = convert_key(top, key, dict) | value if merges else value
        return convert(top, Config, path.parent if path else Path())
