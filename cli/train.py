"""`ripieno train`"""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..models import Style, harmony, load_network, load_style, train
from ..models.evaluation import voice_bits
from ..models.harmony.measures import BARS, opening, whole_and_live
from ..models.style import NAME, SHIPPED, SUFFIX, style_paths, user_folder
from ..music import RipienoError, Score, load_corpus, split_by_tune
from ..music.files.corpus import CORPORA
from ..music.files.read import read_many, scores_in
from .display import progress, report_skipped, table
from .inspect import print_habits
from .paths import expand, protect, write_beside

_MOST_MEASURED = 100  # pieces whose chords are compared


def _is_style(path: Path) -> bool:
    try:
        return bool(load_style(path))
    except RipienoError:
        return False


def _destination(name: str) -> Path:
    if not NAME.fullmatch(name):
        out = Path(name)
    elif name.lower() in (path.stem for path in SHIPPED.glob(f"*{SUFFIX}")):
        raise RipienoError(f"{name} is the name of a style that comes with Ripieno: choose another, such as my-{name}")
    else:
        out = user_folder() / f"{name}{SUFFIX}"
    if out.is_dir() or (out.exists() and out.suffix != SUFFIX and not _is_style(out)):
        raise RipienoError(f"{out} is there already and is not a style: choose a name, or a {SUFFIX} file")
    return out


def _print_agreement(styles: dict[str, Style], held_out: list[Score]) -> None:
    tunes = [tune for tune in map(opening, held_out[:_MOST_MEASURED]) if any(tune.chords)]
    if tunes:
        found = {name: whole_and_live(style.chords, tunes) for name, style in styles.items()}
        rows = [[name, whole.percent, live.percent] for name, (whole, live) in found.items()]
        title = f"Beats with the written chord, in % of the first {BARS} bars of {len(tunes)} held-out pieces"
        table(title, ["", "whole tune", "live"], rows, digits=1)


def run(args: Namespace) -> None:
    out = _destination(args.out)
    corpora = [path for path in args.paths if path in CORPORA and not Path(path).exists()]
    paths = expand(path for path in args.paths if path not in corpora)
    base = None if args.base == "none" or (corpora == args.paths == ["bach"]) else load_style(args.base)
    networks = [load_network(name) for name in args.network]
    base_files = [style_paths().get(args.base, Path(args.base))] if base else []
    protect([*scores_in(paths), *base_files, *map(Path, args.network)], [out])
    out.parent.mkdir(parents=True, exist_ok=True)  # better to fail now than after training
    with progress() as report:
        scores, skipped = read_many(paths, report)
        scores += [score for name in corpora for score in load_corpus(name, report)]
        report_skipped(skipped)
        # Of a handful, every piece is needed: one is held out for the report, and then learnt too.
        few = len(scores) < 20
        training, held_out = split_by_tune(scores, 0.25 if few else 0.15)
        # The shipped chord layer has learnt from Bach already.
        learn = partial(train, base=base, networks=networks, seed=abs(args.seed), chords=args.paths != corpora)
        trial = style = learn(training, progress=report)
        if few and held_out:
            style = learn(scores, progress=report)
        elif held_out and trial.own_chords:  # the chord layer is quick to learn, and gains from every tune
            start = base.chords if base else harmony.shipped_layer()
            style = replace(trial, own_chords=harmony.learn(scores, start, report))
    learnt = len(scores) if few else len(training)
    if NAME.fullmatch(args.out) and out.exists():  # a name does not show that there is a file behind it
        print(
            "The style that had this name is kept as", write_beside(out.parent / "earlier" / out.name, out.read_bytes())
        )
    replace(style, about={"pieces": learnt, "corpora": corpora, "adapted": base is not None}).save(out)
    if held_out:
        styles = {"new style": trial} | ({Path(args.base).stem: base} if base else {})
        bits = {name: voice_bits(each, held_out) for name, each in styles.items()}
        rows = [[name, found["mean, past only"], found["mean"]] for name, found in bits.items()]
        title = f"Cross-entropy on {len(held_out)} held-out pieces, in bits a voice a sixteenth"
        table(title, ["", "from the past only", "told the key and the coming cadence"], rows)
        if trial.own_chords:
            _print_agreement(styles, held_out)
    print_habits(style)
    kind = "melodic style" if style.melody else "style"
    print(f"\nSaved a {kind} from {learnt} pieces ({len(skipped)} skipped) as {out}")
    print(f"Play it with: ripieno serve --style {args.out}")
