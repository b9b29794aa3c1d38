"""The presets that every server has. A config file may add others, or replace these."""

from ..agent.parameters import Value

PRESETS: dict[str, dict[str, Value]] = {
    "chorale": {"tempo": 80.0, "novelty": 0.0, "density": 0.5, "temperature": 1.0, "dynamics": 0.5},
    "still": {"tempo": 52.0, "novelty": 0.0, "density": 0.15, "temperature": 0.8, "dynamics": 0.3},
    "flowing": {"tempo": 72.0, "novelty": 0.15, "density": 0.8, "temperature": 1.0, "dynamics": 0.5},
    "curious": {"tempo": 88.0, "novelty": 0.65, "density": 0.5, "temperature": 1.1, "dynamics": 0.55},
    "wild": {"tempo": 108.0, "novelty": 1.0, "density": 0.7, "temperature": 1.4, "dynamics": 0.7},
}
