import contextlib
import http.client
import io
import json
import shutil
import socket
import subprocess
import sys

import aiohttp
import mido
import numpy as np
import pytest
from hearing import hears
from peers import RIPIENO, Server, free_port, namespace, need, until
from playwright.sync_api import expect, sync_playwright

from ripieno.agent import PARAMETERS

# Keeps a copy of all that the page sends to the speakers.
TAP = """
window.samples = [];
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (to, ...rest) {
  if (to instanceof AudioDestinationNode) {
    const tap = this.context.createScriptProcessor(4096, 2, 1);
    tap.onaudioprocess = ({ inputBuffer }) => samples.push(...inputBuffer.getChannelData(0));
    connect.call(connect.call(this, tap), to);
    window.rate = this.context.sampleRate;
  }
  return connect.call(this, to, ...rest);
};
"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="class")
def browser():
    need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextlib.contextmanager
def tab(browser, url):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: request.url.startswith(url.split("?")[0]) or errors.append(request.url))
    page.add_init_script(TAP)
    page.goto(url)
    page.wait_for_selector("#set-tempo", state="attached")
    yield page
    page.close()
    assert not errors


def audio(page, seconds, begin=lambda: None):
    page.evaluate("samples.length = 0")
    begin()
    until(lambda: page.evaluate(f"samples.length > {seconds} * rate"))
    return np.array(json.loads(page.evaluate("JSON.stringify(samples)"))), page.evaluate("rate")


class TestInChromium:
    def test_keys_get_accompaniment_that_can_be_heard_in_every_timbre(self, browser):
        flags = (
            "--mode",
            "accompany",
            "--clock",
            "osc",
            "--dynamics",
            1,
            "--seed",
            1,
        )  # with no clock, each chord stays
        with Server(*flags) as server, tab(browser, server.url) as page:
            page.get_by_role("button", name="Sound on").click()
            expect(page.locator("#sound")).to_have_attribute("aria-pressed", "true")
            page.get_by_text("Sound", exact=True).click()
            for timbre, key, pitch in (
                ("organ", "k", 72),
                ("strings", "l", 74),
                ("voices", "j", 71),
                ("plucked", "h", 69),
            ):
                server.osc.send("panic")
                server.osc.expect("silence")
                page.select_option("#timbre", timbre)
                until(lambda: np.abs(audio(page, 0.1)[0]).max() < 0.001)  # the last chord's echo would mask this one
                samples, rate = audio(page, 1, lambda key=key: page.keyboard.down(key))
                server.osc.listen(0.01)
                page.keyboard.up(key)
                assert set(server.osc.sounding()) == {"alto", "tenor", "bass"}
                chord = {pitch, *server.osc.sounding().values()}
                # `hears` looks for a peak, which another voice's overtone a semitone away would hide.
                beside = {p + overtone + side for p in chord for overtone in (12, 19, 24, 28) for side in (-1, 1)}
                assert all(hears(samples, rate, p) for p in chord - beside), timbre
                assert not hears(samples, rate, 30) and np.abs(samples).max() < 0.9

    def test_controls_both_ways_download_wall_and_a_restart(self, browser):
        flags = ("--web-port", free_port(), "--tempo", 200)
        with Server(*flags) as server, tab(browser, server.url) as page:
            assert page.locator("[id^=set-]").count() == len(PARAMETERS)
            page.focus("#set-novelty")
            page.keyboard.press("End")
            server.osc.expect("param", "novelty", 1)
            server.osc.send("key", "Eb")
            expect(page.locator("#set-key")).to_have_value("Eb")
            expect(page.locator("#now-key")).to_have_text("E♭")
            page.select_option("#set-texture", "pad")
            expect(page.locator("#now-texture")).to_have_text("pad")
            server.osc.send("mode", "<img src=x>")
            expect(page.locator("#notice")).to_contain_text("<img src=x>")
            with page.expect_download() as download:
                page.click("#take")
            assert any(m.type == "note_on" for m in mido.MidiFile(file=io.BytesIO(download.value.path().read_bytes())))
            page.click("#sound")
            server.kill()
            expect(page.locator("#notice")).to_contain_text("not there")
            with Server(*flags):
                expect(page.locator("#set-key")).to_have_value("auto", timeout=15000)
                assert np.abs(audio(page, 1)[0]).max() > 0.05
                page.click("#wall")
                expect(page.locator("aside")).to_be_hidden()

    def test_the_expected_chord_is_shown_until_it_sounds_and_so_is_the_place_in_a_song(self, browser):
        with Server("--mode", "accompany") as server, contextlib.closing(browser.new_page()) as page:
            sockets = []
            page.route_web_socket("**/*", lambda route: sockets.append(route))
            page.goto(server.url)
            until(lambda: page.evaluate("1") and sockets)  # Playwright runs handlers only within its own calls
            for events, shown in (([["chord", 0, "F"], ["next", 0, "Bb7", 2.0]], "B♭7"), ([["chord", 0, "Bb7"]], "")):
                sockets[0].send(json.dumps({"now": 0, "events": events}))
                expect(page.locator("#next-chord")).to_have_text(shown)
            sockets[0].send(json.dumps({"now": 0, "events": [["song", 0, "following", 2], ["beat", 0, 1017, 3, 90]]}))
            expect(page.locator("header dl")).to_contain_text("following · 2")
            expect(page.locator("#now-bar")).to_have_text("1017.3")

    def test_songs_are_listed_as_text_and_a_chart_is_typed_without_playing_keys(self, browser, tmp_path):
        (tmp_path / "a.toml").write_text('songs = "."', "utf-8")
        with Server("--config", tmp_path / "a.toml") as server, tab(browser, server.url) as page:
            (tmp_path / "<b>old.abc").write_text("X:1\nL:1/4\nK:C\nCDEF|G4|", "utf-8")
            page.get_by_text("Songs and charts").click()
            page.locator("#chart").press_sequentially("A|D\nEx")
            page.get_by_role("button", name="Play this chart").click()
            expect(page.locator("#notice")).to_contain_text("bar 3: 'Ex' is not a chord")
            expect(page.locator("#set-song option")).to_have_text(["none", "<b>old"])
            page.select_option("#set-song", "<b>old")
            server.osc.expect("param", "song", "<b>old")
            page.fill("#set-loop", "1 2")
            page.keyboard.press("Enter")
            server.osc.expect("param", "loop", "1-2")

    def test_closing_the_tab_releases_its_key(self, browser):
        with Server("--mode", "accompany", "--tempo", 240) as server:
            with tab(browser, server.url) as page:
                page.locator('[data-pitch="72"]').hover()
                page.mouse.down()
                server.osc.expect("note")
            assert server.osc.expect("phrase", seconds=12)[1] == 1  # a key still down would hold it for minutes


def get(url, path="/", **headers):
    connection = http.client.HTTPConnection(url.split("/")[2], timeout=10)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_foreign_hosts_and_origins_are_refused_and_oscquery_answers():
    with Server() as server:
        for path in ("/", "/socket", "/health", "/take.mid"):
            for header in (
                {"Host": "example.test"},
                {"Origin": "http://example.test"},
                {"Origin": "http://127.0.0.1:1"},
                {"Origin": "null"},
            ):
                assert get(server.url, path, **header)[0] == 403
        assert get(server.url, Origin=server.url.rstrip("/"))[0] == 200 and get(server.url, "/../web.py")[0] == 404
        query = f"http://127.0.0.1:{server.osc.to}/"
        tree = json.loads(get(query)[1])["CONTENTS"]["ripieno"]["CONTENTS"]
        assert tree.keys() >= PARAMETERS.keys() and tree["tempo"]["RANGE"] == [{"MIN": 20, "MAX": 300}]
        assert json.loads(get(query, "/ripieno/mode?VALUE")[1]) == {"VALUE": ["auto"]}
        assert json.loads(get(query, "/?HOST_INFO")[1])["OSC_PORT"] == server.osc.to


ASK = """
import sys, urllib.request as r, urllib.error
for path in sys.argv[2:]:
    try:
        opener = r.build_opener(r.HTTPCookieProcessor())
        print(opener.open(r.Request(sys.argv[1] + path, headers={"Accept": "text/html"})).status)
    except urllib.error.HTTPError as error:
        print(error.code)
"""


def test_beyond_loopback_the_page_needs_its_token(tmp_path):
    with namespace() as inside, Server("--host", "0.0.0.0", "--state", tmp_path, program=(*inside, RIPIENO)) as server:
        token = (tmp_path / "token").read_text()
        paths = ["", "health", "socket", "?token=wrong", f"?token={token}", f"health?token={token}"]
        found = subprocess.run([*inside, sys.executable, "-c", ASK, server.url, *paths], capture_output=True, text=True)
        assert found.stdout.split() == ["401"] * 4 + ["200"] * 2
        assert token not in server.said and (tmp_path / "token").stat().st_mode & 0o77 == 0


async def test_a_stalled_tab_is_dropped_and_the_others_play_on():
    handshake = "GET /socket HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    handshake += "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    with Server() as server, socket.create_connection(("127.0.0.1", int(server.url.split(":")[2][:-1]))) as stalled:
        stalled.sendall(handshake.encode())
        async with aiohttp.ClientSession() as session, session.ws_connect(server.url + "socket") as healthy:
            counts = []
            async for each in healthy:
                counts += [event[2]["tabs"] for event in each.json()["events"] if event[0] == "health"]
                if counts[-2:] == [2, 1] or len(counts) > 30:
                    break
        assert counts[-2:] == [2, 1]
