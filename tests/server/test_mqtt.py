import asyncio
import contextlib
import json
import socket
import subprocess

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client
from peers import Server, free_port, mosquitto, need, until

from ripieno.server.mqtt.connection import Connection


class Peer:
    def __init__(self, port):
        self.heard, ready = [], []
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_message = lambda _, __, m: self.heard.append((m.topic, m.payload.decode()))
        self.client.on_subscribe = lambda *_: ready.append(True)
        self.client.connect("127.0.0.1", port)
        self.client.subscribe("#")
        self.client.loop_start()
        until(lambda: ready)

    def send(self, topic, payload="", retain=False):
        self.client.publish(topic, payload, 1, retain).wait_for_publish(5)

    def all(self, topic):
        return [payload for name, payload in list(self.heard) if name == f"ripieno/{topic}"]

    def last(self, topic):
        return (self.all(topic) or [None])[-1]

    def state(self, room="main"):
        return json.loads(self.last(f"{room}/state") or "{}")

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


@pytest.fixture
def broker(tmp_path):
    with mosquitto(port := free_port(), tmp_path), contextlib.closing(Peer(port)) as peer:
        peer.address = f"127.0.0.1:{port}"
        yield peer


def test_topics_retained_commands_mappings_and_a_clean_exit(broker, tmp_path):
    (tmp_path / "a.toml").write_text(
        '[[map]]\nmqtt = "hall/+/lux"\nfield = "a.b"\nfrom = [0, 200]\nparameter = "density"'
    )
    broker.send("ripieno/main/do/stop", "1", retain=True)
    broker.send("ripieno/main/set/tempo", "180", retain=True)
    with Server("--mqtt", broker.address, "--config", tmp_path / "a.toml") as server:
        until(
            lambda: broker.state().get("tempo") == 180 and broker.last("main/out/beat") and broker.last("main/out/note")
        )
        assert broker.last("main/status") == "online" and json.loads(broker.last("main/health"))["faults"] == 0
        assert json.loads(until(lambda: broker.last("main/out/texture")))["texture"] not in (None, "auto")
        broker.send("ripieno/main/do/stop", "", retain=True)  # clearing it delivers an empty payload
        broker.send("hall/east/lux", '{"a": {"b": 50}}')
        until(lambda: broker.state()["density"] == 0.25)
        assert broker.state()["running"]
        broker.send("ripieno/main/set/novelty", "7")
        assert "0 to 1" in until(lambda: broker.last("main/out/error"))
        broker.send("ripieno/main/note", '{"pitch": 97, "velocity": 90}')
        until(lambda: server.osc.read(0.01) is not None and set(server.osc.sounding()) == {"alto", "tenor", "bass"})
        broker.send("ripieno/main/do/chord", "B♭ø7")
        until(lambda: server.osc.read(0.01) is not None and {p % 12 for p in server.osc.sounding().values()} >= {10, 8})
        broker.send("ripieno/main/set/key", "E dorian")
        until(lambda: broker.state()["key"] == "Edor")
        broker.send("ripieno/main/do/stop")
        until(lambda: not broker.state()["running"])
        broker.send("ripieno/main/do/start")
        until(lambda: broker.state()["running"])
    until(lambda: broker.last("main/status") == "offline")
    assert not any({n["voice"]: n["velocity"] for n in map(json.loads, broker.all("main/out/note"))}.values())


def test_a_sensor_that_retains_fires_when_live_but_not_from_the_store_or_when_cleared(broker, tmp_path):
    (tmp_path / "a.toml").write_text(
        'map = [{mqtt = "mat", action = "stop"}, {mqtt = "bell", action = "start"}, {mqtt = "door", note = 72}]'
    )
    broker.send("mat", "ON", retain=True)
    with Server("--mqtt", broker.address, "--config", tmp_path / "a.toml", "--mode", "accompany") as server:
        until(lambda: broker.state())
        broker.send("mat", "", retain=True)
        broker.send("door", "ON", retain=True)
        server.osc.expect("note")
        assert [running for _, running in server.osc.of("running")] == [1]
        broker.send("mat", "ON", retain=True)
        server.osc.expect("running", 0)
        broker.send("bell")
        server.osc.expect("running", 1)


def test_a_broker_that_is_absent_at_first_and_then_restarts(tmp_path):
    port = free_port()
    with Server("--mqtt", f"127.0.0.1:{port}", "--tempo", 240) as server:
        server.says("offline")
        for density in (0.1, 0.9):
            with mosquitto(port, tmp_path), contextlib.closing(Peer(port)) as peer:
                until(lambda: peer.last("main/status") == "online")
                peer.send("ripieno/main/set/density", density)
                server.osc.expect("param", "density", pytest.approx(density))
        numbers = [beat[2] for beat in server.osc.of("beat")]
        assert all(b == a % 4 + 1 for a, b in zip(numbers, numbers[1:])) and server.health()["faults"] == 0


def test_twins_are_told_and_the_survivor_stays_online(broker):
    with Server("--mqtt", broker.address) as first:
        until(lambda: broker.last("main/health"))
        with Server("--mqtt", broker.address) as second:
            first.says("Another server also uses")
            second.kill()
        until(lambda: broker.all("main/status")[-2:] == ["offline", "online"])
        assert first.said.count("MQTT: connected") == 1
        first.kill()
    until(lambda: broker.last("main/status") == "offline")


def test_eight_rooms_follow_one_command_and_one_accompanies_another(broker, tmp_path):
    (tmp_path / "a.toml").write_text('[mqtt]\naccompany = "r1/soprano"\n[parameters]\nmode = "accompany"')
    with contextlib.ExitStack() as stack:
        extra = {0: ["--config", tmp_path / "a.toml"]}
        started = [stack.push(Server("--mqtt", broker.address, "--id", f"r{n}", *extra.get(n, []))) for n in range(8)]
        until(lambda: all(broker.state(f"r{n}") for n in range(len(started))), 60)
        until(lambda: {json.loads(n)["voice"] for n in broker.all("r0/out/note")} == {"alto", "tenor", "bass"})
        broker.send("ripieno/all/do/stop")
        until(lambda: not any(broker.state(f"r{n}")["running"] for n in range(8)))


def test_tls_and_a_password_that_never_shows(tmp_path):
    need("openssl", "mosquitto_passwd")
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=t"
    certificate += " -addext subjectAltName=IP:127.0.0.1"
    for command in (certificate, "mosquitto_passwd -b -c users room open-sesame"):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "secret").write_text("open-sesame\r\n")
    port, config = free_port(), tmp_path / "a.toml"
    cases = [
        ('ca_file = "cert"', "Not authorized"),
        ("tls = true", "certificate verify failed"),
        ('ca_file = "cert"\npassword_file = "secret"', "connected"),
    ]
    with mosquitto(
        port, tmp_path, f"certfile {tmp_path}/cert", f"keyfile {tmp_path}/key", f"password_file {tmp_path}/users"
    ):
        for lines, outcome in cases:
            config.write_text(f'[mqtt]\nbroker = "127.0.0.1:{port}"\nusername = "room"\n{lines}')
            with Server("--config", config, env={"RIPIENO_MQTT_PASSWORD": "wrong-sesame"}) as server:
                server.says(outcome)
                server.osc.expect("beat")
                assert "sesame" not in server.said + str(server.health())


async def test_a_socket_that_closes_just_after_a_publish_is_not_watched():
    errors = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))
    with socket.socket() as closing:
        Connection("127.0.0.1")._on_socket_register_write(None, None, closing)
    await asyncio.sleep(0)
    assert errors == []
