"""Following a known score note by note: placing, recovery, speed beside parangonar, and timing between the notes."""

import time
from dataclasses import replace

import numpy as np
from alignments import HELD_OUT, PIECES, TUNING, both_hands, melody_alone, song_of
from common import arguments, table
from parangonar import TOLTWMatcher
from players import events_of, with_faults
from rigs import bach
from threadpoolctl import threadpool_limits
from wanderers import JUMPS, follow, is_back, jumped

from ripieno.agent import Agent, Do, LoadSong, prepare_song
from ripieno.music import FullScore, read_full

_FIELDS = [(name, "f8") for name in ("onset_beat", "duration_beat", "duration_quarter")] + [("pitch", "i4")]


def placed(song, notes):
    places = follow(song, notes)
    return [
        np.isclose(place.position, note.position) for note, place in zip(notes, places) if note.position is not None
    ]


def peer_of(full, *, is_melody):
    written = [(n.start, n.duration, n.duration, n.pitch) for n in (full.score.melody if is_melody else full.notes)]
    written += [(at, 0, 0, pitch) for at, pitch in full.graces]
    return TOLTWMatcher(np.array(written, _FIELDS), tracker_type="SLT_OLTW")


def race(data, piece, notes, *, is_melody):
    """Seconds in all for each, and the notes that the peer placed rightly."""
    peer = peer_of(read_full(data / "alignments" / f"{piece}.musicxml"), is_melody=is_melody)
    song = song_of(data, piece)
    start = time.process_time()
    follow(song, notes)
    middle = time.process_time()
    found = [peer({"onset_sec": note.time, "pitch": note.pitch}) for note in notes]
    end = time.process_time()
    right = sum(peer.unique_onsets[index] == note.position for index, note in zip(found, notes))
    return middle - start, end - middle, right


def lengthened(full, times):
    """Each time through is a semitone higher, so that no two are alike."""
    span = len(full.bar_numbers) * full.score.metre.crotchets

    def again(notes):
        return tuple(n._replace(pitch=n.pitch + k, start=n.start + k * span) for k in range(times) for n in notes)

    score = replace(full.score, voices={name: again(line) for name, line in full.score.voices.items()})
    return prepare_song(FullScore.of(score)._replace(notes=again(full.notes), graces=full.graces)), span


def microseconds(song, takes):
    best = np.inf
    for _ in range(5):
        start = time.process_time()
        for notes in takes:
            follow(song, notes)
        best = min(best, time.process_time() - start)
    return 1e6 * best / sum(map(len, takes))


def left_hand_errors(song, notes):
    """Seconds from each chord of the left hand that falls between the melody's notes, to the band's own step there.

    Beside each: the same for carrying on at the tempo of the last two notes, and of the last bar.
    """
    melody = melody_alone(notes)
    agent = Agent(bach(), texture="pad")
    steps = {}
    play = agent.stages.play_song

    def noting(at, step):
        pulse = agent.stages.pulse
        steps.setdefault(song.span_of(pulse.bar, pulse.bar)[0] // 12 * 3 + pulse.place / 4, at)
        return play(at, step)

    agent.stages.play_song = noting
    for event in [Do(0, "start"), LoadSong(0, song), *events_of(melody)]:
        agent.run_until(event.time)
        agent.hear(event)
    main = [note for note in melody if "grace" not in note.marks]
    positions = [note.position for note in main]
    for position in sorted({note.position for note in notes if "staff2" in note.marks} - {*positions}):
        n = int(np.searchsorted(positions, position)) - 1
        if 0 < n < len(main) - 1:
            truth = np.mean([note.time for note in notes if note.position == position])
            last = main[n]
            earlier = (main[n - 1], main[max(int(np.searchsorted(positions, last.position - 3, "right")) - 1, 0)])
            periods = ((last.time - each.time) / (last.position - each.position) for each in earlier)
            plain = (last.time + (position - last.position) * period for period in periods)
            # A step that the next note overtook was never played, and counts as falling with that note.
            yield [abs(at - truth) for at in (steps.get(position, main[n + 1].time), *plain)]


def main():
    args = arguments(__doc__, tuning=0, seed=1, trials=40)
    threadpool_limits(1)
    data = args.data
    rng = np.random.default_rng(args.seed)
    pianists = TUNING if args.tuning else HELD_OUT
    both = [(piece, both_hands(data, piece, pianist)) for piece in PIECES for pianist in pianists]
    parts = {"melody": [(piece, melody_alone(notes)) for piece, notes in both], "both hands": both}
    rows = []
    for name, takes in parts.items():
        clean = np.concatenate([placed(song_of(data, piece), notes) for piece, notes in takes])
        faulty = [placed(song_of(data, piece), with_faults(notes, rng)) for piece, notes in takes * args.trials]
        ours, theirs, right = np.sum([race(data, *take, is_melody=name == "melody") for take in takes], axis=0)
        count = sum(len(notes) for _, notes in takes)
        shares = (clean.mean(), right / len(clean), np.concatenate(faulty).mean())
        speeds = (1e6 * ours / count, 1e6 * theirs / count, theirs / ours)
        rows.append([name, len(clean), *(f"{100 * share:.2f}" for share in shares), *speeds])
    table(["", "notes", "placed, %", "by parangonar", "with faults", "µs a note", "parangonar's", "ratio"], rows)

    rows = []
    for name, takes in parts.items():
        row = [name]
        for kind in JUMPS:
            songs = ((song_of(data, piece), notes) for piece, notes in takes * args.trials)
            exact, alike = 100 * np.mean(
                [is_back(song, jumped(song, notes, kind, rng)) for song, notes in songs], axis=0
            )
            row.append(f"{alike:.0f} ({exact:.0f})")
        rows.append(row)
    table(["back within two bars, %", *JUMPS], rows)

    piece = next(iter(PIECES))
    full = read_full(data / "alignments" / f"{piece}.musicxml")
    takes = [notes for name, notes in both if name == piece]
    faulty = [with_faults(notes, rng) for notes in takes]
    songs = [lengthened(full, times)[0] for times in (1, 10)]
    rows = [[len(song.bars), microseconds(song, takes), microseconds(song, faulty)] for song in songs]
    table(["bars", "µs a note", "with faults"], rows)

    errors = {piece: [] for piece in PIECES}
    for piece, notes in both:
        errors[piece] += left_hand_errors(song_of(data, piece), notes)
    errors["both"] = [row for rows in errors.values() for row in rows]
    rows = [[name, len(found), *1000 * np.mean(found, axis=0)] for name, found in errors.items()]
    table(["mean ms from the left hand", "chords", "Ripieno", "at the last notes' tempo", "at the last bar's"], rows)


if __name__ == "__main__":
    main()
