import asyncio
import gc
import os

import pytest
from peers import jack

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before numpy loads: idle BLAS threads spin
# For the workers and what they start: glibc otherwise gives large arrays back, and pays to have them cleared again.
os.environ.update(MALLOC_MMAP_THRESHOLD_=str(32 << 20), MALLOC_TRIM_THRESHOLD_=str(256 << 20))


def pytest_collection_finish():
    """Every library has been imported by now, and the garbage collector need not walk them again."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_asyncio_loop_factories(config, item):
    """The loop that the server runs on, which on Windows is not the default."""
    return {"selector": asyncio.SelectorEventLoop}


@pytest.fixture(autouse=True, scope="session")
def home(tmp_path_factory):
    """Nothing touches the user's own styles, token or MIDI. The corpus cache is shared, being slow to fill."""
    folder = tmp_path_factory.mktemp("home")
    os.environ.update(XDG_DATA_HOME=str(folder / "data"), XDG_STATE_HOME=str(folder / "state"))
    os.environ.update(WIN_PD_OVERRIDE_LOCAL_APPDATA=str(folder / "data"))
    os.environ.update(JACK_DEFAULT_SERVER="ripieno-none", JACK_NO_START_SERVER="1", RIPIENO_MIDI="jack")
    return folder


@pytest.fixture
def jack_env():
    with jack() as env, pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        yield env
