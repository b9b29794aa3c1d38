"""`ripieno serve`"""

import sys
from argparse import Namespace

from ..agent import Agent, Prime
from ..agent.parameters import Value
from ..server.run import run as serve
from .options import band_of, overrides, priming, seeded


def run(args: Namespace) -> None:
    def make_agent(settings: dict[str, Value]) -> Agent:
        agent = Agent(*band_of(args, settings), **seeded(settings))
        agent.hear(Prime(0, priming(args.prime)))
        return agent

    browser = not args.no_browser and sys.stdout.isatty()
    serve(args.config, overrides(args), make_agent, preset=args.preset, browser=browser)
