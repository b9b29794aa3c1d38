"""One small score in each format, from a shorthand, written without Ripieno's own writers.

Words are notes (`C`, `E2` for a minim, `G.5`, `C~` tied, `z` a rest), bar lines (`|`, `||`, `|:`, `:|`),
endings (`[1`, `[1,2`, and `]` where a bracket stops) and signs, such as `segno` or `D.C._al_Fine`.
"""

import re
from dataclasses import dataclass, field
from fractions import Fraction

_NOTE = re.compile(r"([A-Gz])([\d.]*)(~?)")


@dataclass
class _Bar:
    words: list = field(default_factory=list)
    opens: bool = False
    ending: str = ""
    stops: bool = False
    line: str = "|"


def _bars(text):
    bars = [_Bar()]
    for word in text.split():
        if word in ("|", "||", ":|", "|:"):
            if bars[-1].words:
                bars[-1].line = "|" if word == "|:" else word
                bars.append(_Bar())
            bars[-1].opens |= word == "|:"
        elif word[0] == "[":
            bars[-1].ending = word[1:]
        elif word == "]":
            bars[-1].stops = True
        else:
            note = _NOTE.fullmatch(word)
            bars[-1].words.append((note[1], Fraction(note[2] or 1), bool(note[3])) if note else word.replace("_", " "))
    return [bar for bar in bars if bar.words]


def abc(text, metre):
    music = ""
    for bar in _bars(text):
        music += "|:" * bar.opens + f" [{bar.ending}" * bool(bar.ending)
        for word in bar.words:
            if isinstance(word, str):
                music += f" !{word}!" if word in ("segno", "coda") else f' "^{word}"'
            else:
                music += f" {word[0]}{word[1].numerator}/{word[1].denominator}" + "-" * word[2]
        music += f" {bar.line} "
    return f"X:1\nM:{metre}\nL:1/4\nK:C\n{music}\n"


def musicxml(text, metre):
    count, unit = metre.split("/")
    time = f"<time><beats>{count}</beats><beat-type>{unit}</beat-type></time>"
    music, start = "", f"<attributes><divisions>8</divisions>{time}</attributes>"
    for bar in _bars(text):
        ending = f'<ending number="{bar.ending}" type="start"/>' * bool(bar.ending)
        music += f'<measure>{start}<barline location="left">{ending}'
        music += '<repeat direction="forward"/>' * bar.opens + "</barline>"
        start = ""
        for word in bar.words:
            if isinstance(word, str):
                mark = f"<{word}/>" if word in ("segno", "coda") else f"<words>{word}</words>"
                music += f"<direction><direction-type>{mark}</direction-type></direction>"
            else:
                pitch = "<rest/>" if word[0] == "z" else f"<pitch><step>{word[0]}</step><octave>4</octave></pitch>"
                music += (
                    f"<note>{pitch}<duration>{word[1] * 8}</duration>" + '<tie type="start"/>' * word[2] + "</note>"
                )
        music += "<barline>" + "<bar-style>light-light</bar-style>" * (bar.line == "||")
        music += '<ending number="1" type="stop"/>' * bar.stops + '<repeat direction="backward"/>' * (bar.line == ":|")
        music += "</barline></measure>"
    return f'<score-partwise><part id="a">{music}</part></score-partwise>'


def kern(text, metre):
    lines = ["**kern", f"*M{metre}"]
    for bar in _bars(text):
        lines += ["=!|:"] * bar.opens + [f"*>{bar.ending}"] * bool(bar.ending)
        for word in bar.words:
            if isinstance(word, str):
                lines.append(f"!LO:TX:a:t={word}")
            else:
                share = 4 / word[1]
                name = "r" if word[0] == "z" else word[0].lower()
                lines.append("[" * word[2] + f"{share.numerator}%{share.denominator}{name}")
        lines.append({"|": "=", "||": "=||", ":|": "=:|!"}[bar.line])
    return "\n".join([*lines, "*-", ""])


FORMATS = {".abc": abc, ".musicxml": musicxml, ".krn": kern}


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def page(folder, suffix, text, metre="4/4"):
    return saved(folder, "page" + suffix, FORMATS[suffix](text, metre))


def letters(line):
    return "".join("C?D?EF?G?A?B"[note.pitch % 12] for note in line)


def timing(line):
    return [(n.pitch, round(n.start, 3), round(n.duration, 3)) for n in line]
