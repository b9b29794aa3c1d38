import asyncio
from itertools import product

import pytest
from peers import Server
from rigs import Rig, bach

from ripieno.agent import Agent
from ripieno.agent.parameters import DEFAULTS, checked
from ripieno.server.conductor import Conductor
from ripieno.server.controls import Controls
from ripieno.server.gallery.state import State, Store
from ripieno.server.presets import PRESETS, Presets

BY_HAND = DEFAULTS | {"metre": "5/4", "swing": 0.3, "style": "mine", "alto_mute": True}


def after(*names, settings=BY_HAND):
    presets = Presets()
    for name in names:
        values, presets.borrowed = presets.switch(name, settings)
        settings = settings | checked(values)
    return settings


async def loaded(controls):
    await asyncio.gather(*filter(None, [controls._loading]))
    return controls.settings


def test_nothing_is_left_over_from_one_preset_to_another():
    for first, second, third in product(PRESETS, repeat=3):
        assert after(first, second, third) == after(third), (first, second, third)


@pytest.mark.parametrize("name", ["chorale", "still", "flowing", "curious", "wild"])
def test_the_first_five_keep_the_users_metre_swing_and_style(name):
    assert [after("jig", name)[each] for each in ("metre", "swing", "style")] == ["5/4", 0.3, "mine"]


def test_what_is_set_by_hand_under_a_preset_outlasts_it_and_the_rest_goes_back():
    rig = Rig(metre="3/4")
    for message in (("preset", "jazz"), ("swing", 0.4), ("preset", "still")):
        rig.do(*message)
    assert [rig.agent.settings[name] for name in ("texture", "metre", "swing")] == ["auto", "3/4", 0.4]


def test_a_config_files_presets_keep_their_numbers_and_set_only_what_they_name():
    rig = Rig()
    rig.controls.presets.own = {"dusk": {"dynamics": 0.1, "metre": "6/8"}}
    rig.do("preset", "jazz")
    rig.do("preset", 5)
    assert [rig.agent.settings[name] for name in ("texture", "dynamics")] == ["walking", 0.1]
    rig.do("preset", 1)
    assert [rig.agent.settings[name] for name in ("texture", "metre", "tempo")] == ["auto", "6/8", 52]


async def test_a_style_from_a_file_comes_back_however_quickly_the_presets_are_pressed():
    controls = Controls(Conductor(Agent(bach(), style="from a file")))
    controls.handle("preset", ["reel"], "test")
    assert (await loaded(controls))["style"] == "ryans"
    for name in ("still", "jig", "wild"):
        controls.handle("preset", [name], "test")
    assert (await loaded(controls))["style"] == "from a file"


def test_flags_outrank_the_preset_which_replaces_a_saved_one_and_is_given_back_in_turn(tmp_path):
    rig = Rig(metre="7/8")
    rig.do("preset", "waltz")
    with Store(tmp_path) as store:
        store.save(State.of(rig.agent, set(rig.controls.set_by_hand), {}, {}, rig.controls.presets.borrowed))
    with Server("--state", tmp_path, "--preset", "jazz", "--swing", 0.25) as server:

        def values(*names):
            return [server.osc.send(name) or server.osc.expect("param", name)[1] for name in names]

        assert values("texture", "swing", "tempo", "metre") == ["walking", 0.25, 132, "4/4"]
        server.osc.send("preset", "still")
        assert values("texture", "swing", "metre", "chords_per_bar") == ["auto", 0.25, "7/8", 0]
