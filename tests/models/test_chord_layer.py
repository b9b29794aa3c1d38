from itertools import groupby, pairwise

import numpy as np
import pytest

from ripieno.models.harmony import (
    TRIADS,
    ChordFilter,
    MelodyBeat,
    Tone,
    beats_of,
    sample,
    shipped_layer,
    smooth,
    triad_of,
)
from ripieno.models.harmony.levels import PLACES
from ripieno.models.harmony.measures import played_live
from ripieno.models.harmony.recall import BEATS, Recall
from ripieno.music import Chord, Key, Metre, Mode, read

TUNES = {
    "reel": "M:4/4\nL:1/8\nK:Edor\n|:EBBA B2EB|B2AB dBAG|FDAD BDAD|FDAD dAFD|EBBA B2EB|B2AB defg|afec dBAF|DEFD E4:|",
    "jig": "M:6/8\nL:1/8\nK:G\n|:GFG BAB|dBG GAB|cBc ABc|BAG FED|GFG BAB|dBG GAB|cBA AGF|G3 G3:|",
    "hymn": "M:4/4\nL:1/4\nK:G\nG|GFED|GAB B|BBAG|cBA G|ABAG|EFG d|BGAc|BAG|",
    "grace": "M:3/4\nL:1/8\nK:G\nD2|G4BG|B4A2|G4E2|D4D2|G4BG|B4A2|d6-|d4B2|d3BdB|G4D2|E3GGE|D4D2|G4BG|B4A2|G6-|G4|",
    "air": "M:3/4\nL:1/4\nK:Ddor\nA|D2E|F2G|A2B|c2A|d2c|AGE|C2D|E2A|D2E|F2G|ABc|d2c|A2G|EDC|D3-|D2|",
    "blues": "M:4/4\nL:1/8\nK:C\nG2_B2 c2_ec|=e2c2 z4|G2_BG _GF_EC|C4 z4|F2_Bc _e2c2|_e2c2 z4|"
    "G2_BG _GF_E=E|C4 z4|d2d2 _BG2G|F2_GF _EC_B,2|C8|C8|",
}


@pytest.fixture
def tune(tmp_path):
    def beats(name):
        (tmp_path / "tune.abc").write_text(f"X:1\n{TUNES.get(name, name)}\n")
        return [beat for _, beat in beats_of(read(tmp_path / "tune.abc"))]

    return beats


def whole(beats, key=None, chords_per_bar=0):
    return smooth(shipped_layer(), beats, keys=[key] * len(beats), chords_per_bar=chords_per_bar)


def live(beats, key=None, chords_per_bar=0, remembers=True):
    player = ChordFilter(shipped_layer(), remembers=remembers)
    player.chords_per_bar = chords_per_bar
    return played_live(player, beats, key)


def names(choices):
    return [choice.chord.name(choice.key) for choice in choices]


def changes(choices):
    return [n for n, (a, b) in enumerate(pairwise(choices), 1) if triad_of(a.chord) != triad_of(b.chord)]


both_ways = pytest.mark.parametrize("play", [whole, live])


def test_beats_hold_triplets_ties_and_rests_through_a_change_of_metre(tune):
    beats = tune("M:3/4\nL:1/8\nK:C\nG|(3CDE F3G|[M:6/8]z3 A3|")
    assert [(beat.beat, beat.held, [tone.pitch for tone in beat.tones]) for beat in beats] == [
        (2, None, [67]),
        (0, None, [60, 62, 64]),
        (1, None, [65]),
        (2, 65, [67]),
        (0, None, []),
        (1, None, [69]),
    ]
    assert [tone.offset for tone in beats[1].tones] == pytest.approx([0, 1 / 3, 2 / 3], abs=1e-3)
    assert beats[-1].metre == Metre(6, 8)


def test_any_chord_has_a_nearest_triad():
    nearest = {"G7/B": "G", "Am9": "Am", "Bm7b5": "Bdim", "Csus4": "C", "E7#9": "E", "Faug": "F"}
    assert {name: TRIADS[triad_of(Chord.parse(name))].name() for name in nearest} == nearest


@both_ways
def test_a_dorian_reel_gets_a_chord_or_two_a_bar_from_its_mode(tune, play):
    beats = tune("reel")
    found = play(beats)
    assert set(names(found[4:])) <= {"Em", "D", "G", "A", "Bm"}
    assert names(found)[32::4][2:5] == ["D", "D", "Em"] and names(found)[-1] == "Em"
    assert 8 <= len(changes(found)) <= 24
    assert sum(beats[n].beat % 2 for n in changes(found)) <= 1
    assert {choice.key.tonal for choice in found[16:]} == {Key.parse("Em")}
    assert not any(choice.hymn for choice in found[8:])


def test_a_dorian_air_has_a_modal_cadence(tune):
    found = whole(tune("air"))
    assert found[-1].key == Key.parse("Ddor") and not found[-1].hymn
    assert [name for name, _ in groupby(names(found))][-2:] == ["C", "Dm"]
    assert not {"A", "A7", "Bb", "Gm"} & set(names(found))


@both_ways
def test_a_blues_gets_its_twelve_bars(tune, play):
    found = play(tune("blues"))
    assert names(found)[8::4] == ["C7", "C7", "F7", "F7", "C7", "C7", "G7", "F7", "C7", "C7"]
    assert (found[-1].idiom, found[-1].key) == ("blues", Key())


@both_ways
@pytest.mark.parametrize("name", ["hymn", "grace"])
def test_a_hymn_is_known_and_its_last_note_gets_the_tonic(tune, play, name):
    beats = tune(name)
    found = play(beats)
    last = max(n for n, beat in enumerate(beats) if beat.tones)
    assert set(names(found[last:])) == {"G"}
    assert all(choice.hymn for choice in found)


@both_ways
def test_it_knows_the_last_bar_of_a_strain(tune, play):
    closing = [choice.closing for choice in play(tune("jig"))[1::2]]
    assert [bar for bar, chance in enumerate(closing) if chance > 0.5] == [7, 15]


def test_the_same_tune_in_another_key_gets_the_same_chords(tune):
    beats = tune("jig")
    higher = [beat._replace(tones=tuple(Tone(pitch + 5, at) for pitch, at in beat.tones)) for beat in beats]
    assert [choice.chord.transposed(5) for choice in whole(beats)] == [choice.chord for choice in whole(higher)]


def test_a_strain_that_comes_again_is_played_as_with_hindsight(tune):
    # Each bar starts on a note that misleads.
    beats = tune("M:6/8\nL:1/8\nK:G\n|:GBd gdB|Gce gec|Bdg bgd|dFA dAF|GBd gdB|Gce gec|dFA cAF|GBd G3:|")
    best = [triad_of(choice.chord) for choice in whole(beats)]

    def mistakes(remembers):
        return sum(triad_of(choice.chord) != triad for choice, triad in zip(live(beats, None, 0, remembers)[16:], best))

    assert mistakes(True) == 0 < mistakes(False)


@pytest.mark.parametrize("bars", [6, 8])
def test_only_a_strain_of_odd_length_is_placed_from_memory(tune, bars):
    strain = tune("reel")[8 : 8 + 4 * bars] if bars == 6 else tune("reel")[:32]
    recall = Recall()
    for n, beat in enumerate(strain + strain[:8]):
        recall.add(beat, np.ones(1), np.eye(PLACES)[n // 4])
    weights = recall.place_weights(Metre())
    assert weights is None if bars == 8 else weights.argmax() == 2


@both_ways
@pytest.mark.parametrize("mode", [Mode.PHRYGIAN, Mode.LYDIAN, Mode.MIXOLYDIAN])
def test_a_told_mode_gives_only_its_own_chords(tune, play, mode):
    key = Key.from_signature(1, mode)
    found = play(tune("jig"), key)
    assert {choice.key for choice in found} == {key}
    assert {pitch for choice in found for pitch in choice.chord.by_importance} <= set(key.scale)


@both_ways
@pytest.mark.parametrize(("rate", "every"), [(0.25, 16), (0.5, 8), (1, 4), (2, 2)])
def test_chords_per_bar_sets_where_and_how_often_it_changes(tune, play, rate, every):
    name, key = ("blues", "C") if rate == 0.25 else ("reel", "Edor")  # the reel starts every fourth bar alike
    beats = tune(name)
    span = len(beats) - 4  # the last note has a chord of its own
    found = [n for n in changes(play(beats, Key.parse(key), rate)) if n < span]
    assert all(n % every == 0 for n in found)
    assert len(found) >= 0.6 * (span // every)


@both_ways
def test_evidence_decides_the_chord_and_tells_of_the_key_without_a_melody(play):
    given = [Chord.parse(name) for name in ["A", "D", "Bm", "E", "A", "F#m", "Bm", "E", "A"] for _ in range(4)]
    weights = [np.where(np.arange(len(TRIADS)) == triad_of(chord), 0, -np.inf) for chord in given]
    found = play([MelodyBeat(Metre(), n % 4, None, (), each) for n, each in enumerate(weights)])
    assert [triad_of(choice.chord) for choice in found] == [triad_of(chord) for chord in given]
    assert {choice.key for choice in found[16:]} == {Key.parse("A")}


def test_choosing_planning_and_preparing_change_nothing_later(tune):
    beats = tune("jig")
    expected = live(beats)
    player = ChordFilter(shipped_layer())
    sounding = None
    for beat, choice in zip(beats, expected):
        player.prepare(Metre(5, 4), 3)
        player.choose(beat._replace(tones=(Tone(61, 0),)), Chord.parse("F#"))
        player.plan(sounding)
        player.prepare(beat.metre, beat.beat)
        assert player.choose(beat._replace(tones=beat.tones[:1]), sounding) == choice
        sounding = choice.chord
        player.hear(beat, sounding)


def test_it_plans_the_chord_that_it_then_plays(tune):
    beats = tune("jig") * 2
    player = ChordFilter(shipped_layer())
    assert player.plan(None)[1] >= 1
    chords = [None]
    plans = []
    for beat in beats:
        chords.append(player.choose(beat._replace(tones=beat.tones[:1]), chords[-1]).chord)
        plans.append(player.plan(chords[-1]))
        player.hear(beat, chords[-1])
    triads = [triad_of(chord) for chord in chords[1:]]
    assert all(triad_of(chord) != now and 1 <= wait <= 4 for (chord, wait), now in zip(plans, triads))
    kept = [triad_of(chord) == triads[n + int(wait)] for n, (chord, wait) in enumerate(plans[:-4])]
    assert np.mean(kept[16:]) > 0.7


def test_nonsense_in_any_metre_leaves_it_able_to_follow_a_tune(tune):
    rng = np.random.default_rng(0)
    metres = [Metre(1, 8), Metre(5, 4), Metre(7, 8), Metre(3, 2), Metre(12, 8), Metre(16, 4)]
    noise = []
    for n in range(BEATS + 40):
        metre = metres[n // 50]
        offsets = np.sort(rng.random(rng.choice([0, 1, 3, 30]))).tolist()
        tones = tuple(Tone(int(rng.integers(128)), offset) for offset in offsets)
        evidence = [None, None, 100 * rng.normal(size=len(TRIADS)), np.full(len(TRIADS), -np.inf)][n % 4]
        noise.append(MelodyBeat(metre, int(rng.integers(metre.beats)), None, tones, evidence))
    player = ChordFilter(shipped_layer())
    with np.errstate(divide="raise", over="raise", invalid="raise"):
        keys = [Key(int(rng.integers(12)), Mode(n % 7)) if n % 3 else None for n in range(len(noise))]
        assert all(0 <= choice.closing <= 1.001 for choice in smooth(shipped_layer(), noise, keys=keys))
        for beat, player.key in zip(noise + tune("jig") * 2, keys + [None] * 64):
            choice = player.choose(beat, None)
            player.plan(choice.chord)
            player.hear(beat, choice.chord)
    assert (choice.key, choice.chord.name()) == (Key.parse("G"), "G")


@pytest.mark.parametrize(
    ("name", "cadences"), [("C", {"G"}), ("Am", {"E"}), ("Ddor", {"C", "Am"}), ("Ephr", {"F", "Dm"})]
)
@pytest.mark.parametrize("length", [2, 3, 13])
def test_a_drawn_phrase_arrives_by_a_cadence(name, cadences, length):
    key = Key.parse(name)
    tonic = Chord.on(key.tonic, "m" * key.minor)
    beats = [(Metre(), beat % 4) for beat in range(13 - length, 13)]
    drawn = set()
    for seed, temperature in enumerate([0, 1, 1, 1, 2]):
        rng = np.random.default_rng(seed)
        chords = sample(shipped_layer(), key, beats, rng, first=tonic, last=tonic, temperature=temperature)
        assert len(chords) == length and chords[-1] == tonic and (length == 2 or chords[0] == tonic)
        assert TRIADS[triad_of(chords[-2])].name() in cadences
        drawn.add(tuple(chords))
    assert length < 13 or len(drawn) > 2


def test_a_drawn_phrase_keeps_to_chords_per_bar():
    beats = [(Metre(3, 4), beat % 3) for beat in range(22)]
    for seed in range(5):
        rng = np.random.default_rng(seed)
        chords = sample(shipped_layer(), Key(), beats, rng, first=None, last=Chord.parse("G"), chords_per_bar=1)
        moved = [n for n in range(1, 22) if chords[n] != chords[n - 1]]
        assert len(moved) >= 5 and all(n % 3 == 0 for n in moved)
