"""Draws docs/textures.png from examples/textures. It needs Chromium. `long_form.py --plot` draws docs/hour.png."""

import re
import shutil
import tempfile
from pathlib import Path

import verovio
from playwright.sync_api import sync_playwright

from ripieno.agent import PARAMETERS
from ripieno.music import read, write

ROOT = Path(__file__).parents[1]
BARS = {"imitation": "2-3"}  # with the upbeat as the first. The rest show bars 7 and 8


def engraved(texture):
    with tempfile.TemporaryDirectory() as folder:
        write(read(ROOT / "examples" / "textures" / f"{texture}.abc"), path := Path(folder, "a.musicxml"))
        text = re.sub(r"(?s)<(part-name|part-abbreviation)>.*?</\1>", r"<\1/>", path.read_text("utf-8"))
    toolkit = verovio.toolkit()
    toolkit.setOptions({"adjustPageHeight": True, "header": "none", "footer": "none", "pageWidth": 900, "scale": 30})
    toolkit.setOptions({"minLastJustification": 0, "spacingStaff": 4})
    toolkit.loadData(text)
    toolkit.select({"measureRange": BARS.get(texture, "7-8")})
    toolkit.redoLayout()
    return f"<div><code>{texture}</code><br>{toolkit.renderToSVG(1)}</div>"


def main():
    cells = "".join(map(engraved, PARAMETERS["texture"].choices[1:]))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_content(f'<main style="display: flex; flex-wrap: wrap; width: 1090px; font-size: 20px">{cells}</main>')
        page.locator("main").screenshot(path=ROOT / "docs" / "textures.png")


if __name__ == "__main__":
    main()
