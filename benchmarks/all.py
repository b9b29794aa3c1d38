"""Runs every benchmark, one at a time, and prints the tables of docs/benchmarks.md. It takes about five hours."""

import subprocess
import sys
from pathlib import Path

for name in (
    "commands",
    "reading",
    "large_files",
    "no_click",
    "modes",
    "lead_sheets",
    "chord_layer",
    "accompanying",
    "left_hand",
    "textures",
    "metre",
    "long_form",
    "rests",
    "ensemble",
    "prediction",
    "listening",
    "following",
    "songs",
    "microphone",
    "microphone_live",
    "hmm",
    "thesis",
    "novelty",
    "partner",
    "clocks",
    "replugs",
    "gallery",
    "timing",
    "song_loading",
):
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *sys.argv[1:]], check=True)
