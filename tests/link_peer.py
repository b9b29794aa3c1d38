"""A second Link peer beside a server. Link multicasts, so this refuses any network that has more than loopback.

Prints each beat's number, its tempo, and this peer's own phase as it arrived.
"""

import asyncio
import json
import socket
import sys

from aalink import Link
from peers import Server


async def main(count):
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w", "docker", "br"))]:
        sys.exit("run this only inside a network namespace of its own")
    link = Link(171)
    link.quantum, link.enabled = 4, True
    await asyncio.sleep(1)  # the older session's tempo is the one that is taken up
    with Server("--clock", "link") as server:
        while abs(server.osc.expect("beat")[2] - 171) > 0.01:
            pass
        server.osc.expect("beat")
        beats = [(*server.osc.expect("beat")[1:], link.phase) for _ in range(count)]
    link.enabled = False
    print(json.dumps(beats))


asyncio.run(main(int(sys.argv[1])))
