from dataclasses import replace

import numpy as np
import pytest
from rigs import bach, chorales

from ripieno.models import load_network
from ripieno.models.thesis.comparison import compare, cross_validate, folds, shuffled
from ripieno.models.thesis.layers import CONTEXTS, Slot, layer_model, state_of_symbol, structure
from ripieno.models.thesis.symbols import CLOSE, END, OPEN, PITCH_SYMBOLS, bracketed

DEEP, FLAT = load_network("B-S"), load_network("B-S-flat")


def test_a_phrase_state_borrows_from_all_the_phrases_together():
    slot = Slot.of(DEEP, DEEP.layers[2], CONTEXTS[0])
    counts = bach().layers[str(slot)]
    heard = PITCH_SYMBOLS.index("G")
    origin = state_of_symbol("soprano")[PITCH_SYMBOLS.index("C")]

    def rows(tables):
        """From C over a bass G, in each of the four phrase states."""
        return np.array([tables.horizontal[heard, at + origin, at : at + 28] for at in range(0, 112, 28)])

    own = rows(counts.tables(structure(slot)))
    pooled = own.sum(axis=0) + 0.1 * (np.arange(28) != OPEN)
    expected = (own + 20 * pooled / pooled.sum()) / (own.sum(axis=1, keepdims=True) + 20)
    assert own.sum(axis=1).min() > 5
    np.testing.assert_allclose(rows(layer_model(counts, slot, 0.1, 20).hierarchy.tables), expected)
    even = own + 0.1 * (np.arange(28) != OPEN)
    np.testing.assert_allclose(rows(layer_model(counts, slot, 0.1).hierarchy.tables), even / even.sum(axis=1)[:, None])


def test_each_piece_is_left_out_once_with_the_other_settings_of_its_tune():
    pieces = chorales()[1][:30]
    pieces += [replace(score.transposed(2), title=score.title) for score in pieces[:10]]
    splits = list(folds(pieces))
    assert sorted(id(score) for _, unseen in splits for score in unseen) == sorted(map(id, pieces))
    for training, unseen in splits:
        assert len(training) + len(unseen) == len(pieces) and 6 <= len(unseen) <= 10
        assert not {score.title for score in training} & {score.title for score in unseen}


def test_cross_validation_prefers_back_off_to_lidstone_and_some_smoothing_to_next_to_none():
    network = replace(DEEP, layers=DEEP.layers[:2])
    found = cross_validate(network, [(0.03, 0), (0.03, 100), (1e-9, 100)], chorales()[0][:60], CONTEXTS[:1])
    assert found[0.03, 100] < min(found[0.03, 0], found[1e-9, 100]) - 0.1


def test_the_control_moves_whole_phrases_with_their_inputs():
    line = bracketed(range(3, 15), [3, 4, 2, 3])
    ((outputs, inputs),) = shuffled([(line, line + 100)], np.random.default_rng(0))

    def phrases(symbols):
        return [part.tolist() for part in np.split(symbols, np.flatnonzero(symbols == CLOSE) + 1)]

    assert phrases(outputs) != phrases(line) and sorted(phrases(outputs)) == sorted(phrases(line))
    assert outputs[-1] == END and (inputs == outputs + 100).all()


def test_back_off_closes_most_of_the_gap_to_flat_layers_on_held_out_pieces():
    flat, lidstone, backed_off, control = compare(DEEP, FLAT, *chorales(), CONTEXTS[:1]).values()
    assert flat.less_flat == 0 and lidstone.low > backed_off.high
    assert backed_off.low < backed_off.less_flat < lidstone.less_flat / 4
    assert backed_off.bits < control.bits
    assert backed_off.bits - flat.bits == pytest.approx(backed_off.less_flat)


def test_told_the_marks_the_hierarchy_beats_flat_layers_unless_its_phrases_are_shuffled():
    _, lidstone, backed_off, control = compare(DEEP, FLAT, *chorales(), CONTEXTS[:1], told_marks=True).values()
    assert backed_off.high < 0 < control.less_flat < lidstone.low
