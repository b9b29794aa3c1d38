"""`ripieno parameters`"""

from argparse import Namespace

from ..agent.parameters import PARAMETERS
from ..server.actions import ACTIONS
from .display import table


def run(args: Namespace) -> None:
    shown = {"False": "off", "True": "on"}
    rows = [
        [
            f"`{p.name}`",
            p.help,
            p.span,
            "fresh" if p.name == "seed" else shown.get(str(p.default), str(p.default)),
        ]
        for p in PARAMETERS.values()
    ]
    table("Parameters", ["Name", "Meaning", "Values", "Default"], rows, aligned=False)
    actions = [[f"`{name}`", about] for name, about in ACTIONS.items()]
    table("Actions", ["Name", "Meaning"], actions, aligned=False)
