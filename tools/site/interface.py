"""The reference of the commands and of the Python API, from their own help texts."""

import html
import inspect
import pkgutil
from typing import Any

import typer

import nolibm
from nolibm._cli import make_app
from nolibm._math.functions import ALIASES, FUNCTIONS
from tools.site.tables import table

_MEMBERS = ("Graph.replay", "Graph.to_json", "Graph.from_json", "OpSet.without", "numpy.install", "numpy.uninstall")


def commands() -> str:
    group: Any = typer.main.get_command(make_app())
    return "".join(_command(f"nolibm {name}", command) for name, command in group.commands.items())


def _command(name: str, command: Any) -> str:
    records = filter(None, (parameter.get_help_record(typer.Context(command)) for parameter in command.params))
    rows = [[f"`{spelling}`".replace("|", " or "), _plain(meaning)] for spelling, meaning in records]
    return f"### {name}\n\n{_plain(command.help)}\n\n{table(['Parameter', 'Meaning'], rows)}\n"


def _plain(text: str) -> str:
    return html.escape(text, quote=False).replace("*", "&#42;")


def python_api() -> str:
    text = ""
    for name in sorted({*nolibm.__all__, *_MEMBERS} - {*FUNCTIONS, *ALIASES}, key=str.lower):
        member = pkgutil.resolve_name(f"nolibm:{name}")
        text += f"### nolibm.{name}\n\n"
        if not inspect.isclass(member):
            parameters = [p.replace(annotation=p.empty) for p in inspect.signature(member).parameters.values()]
            text += f"`{name}{inspect.Signature(parameters)}`\n\n"
        for paragraph in (inspect.getdoc(member) or "").split("\n\n"):
            text += f"```pycon\n{paragraph}\n```\n\n" if paragraph.startswith((">>>", "Args:")) else f"{paragraph}\n\n"
    return text
