# mypy: disable-error-code="import-not-found"
"""The hooks by which MkDocs turns the repository's Markdown into the site. MkDocs need not be installed to lint them.

Links are written for the repository. Whatever they reach outside `docs/` becomes a page too, so MkDocs checks them all.
A paragraph that only links to a CSV file becomes its table, and `<!-- site: NAME -->` becomes a generated block.
"""

import csv
import posixpath
import re
from collections.abc import Callable
from typing import Any

from mkdocs.structure.files import File, InclusionLevel

from nolibm._math.functions import FUNCTIONS
from tools.site import functions, interface, plots, tables
from tools.site.tables import ROOT

_BLOCKS: dict[str, Callable[[], str]] = {
    "accuracy": functions.accuracy,
    "graph_sizes": functions.graph_sizes,
    "commands": interface.commands,
    "python_api": interface.python_api,
    "speed_chart": lambda: "![The speed of every function under 1 ULP](plots/speeds.png)",
}
_PLOTS = ROOT / "build" / "plots"
_CODE_OR_LINK = re.compile(r"(?s)```.*?```|`[^`]*`|\]\((?!\w+:)([^)#\s]+)")
_UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n"


def on_config(config: Any) -> None:
    groups = [{title: [f"functions/{f.name}.md" for f in members]} for title, members in tables.families().items()]
    section = next(entry["Functions"] for entry in config.nav if "Functions" in entry)
    section.extend(groups)


def on_files(files: Any, config: Any) -> None:
    def add(uri: str, **content: str) -> None:
        if written := files.get_file_from_path(uri):
            files.remove(written)
        inclusion = InclusionLevel.NOT_IN_NAV if uri.startswith("repository/") else InclusionLevel.INCLUDED
        files.append(File.generated(config, uri, inclusion=inclusion, **content))

    _PLOTS.mkdir(parents=True, exist_ok=True)
    plots.draw_speeds(_PLOTS / "speeds.png")
    for function in FUNCTIONS.values():
        plots.draw_function(function, _PLOTS)
    for picture in _PLOTS.iterdir():
        add(f"plots/{picture.name}", abs_src_path=str(picture))

    texts = {f"docs/functions/{name}.md": functions.page(function) for name, function in FUNCTIONS.items()}
    paths = [*(page.relative_to(ROOT).as_posix() for page in tables.written_pages()), *texts]
    for path in paths:  # the list grows as links lead out of docs/
        text, targets = relinked(path, texts.get(path) or markdown(path))
        add(_place(path), content=text)
        paths += [t for t in targets if t not in paths and not t.startswith("docs/") and (ROOT / t).exists()]


def markdown(path: str) -> str:
    """Returns the page that stands for a file or a folder of the repository."""
    file = ROOT / path
    if file.is_dir():
        names = sorted(entry.name for entry in file.iterdir() if entry.suffix in (".py", ".md"))
        return f"{_UNSEARCHED}# `{path}`\n\n" + "".join(f"- [`{name}`]({file.name}/{name})\n" for name in names)
    text = file.read_text(encoding="utf-8")
    if file.suffix != ".md":
        return f"{_UNSEARCHED}# `{path}`\n\n````{file.suffix[1:] or 'text'}\n{text}````\n"

    def data(found: re.Match[str]) -> str:
        header, *rows = csv.reader((file.parent / found[1]).read_text(encoding="utf-8").splitlines())
        return tables.table(header, rows)

    text = text.replace(tables.functions(), tables.functions("[`{0}`](functions/{0}.md)"))
    text = re.sub(r"(?m)^\[.*\]\((.*\.csv)\)$", data, text)
    text = re.sub(r"(?m)^<!-- site: (\w+) -->$", lambda found: _BLOCKS[found[1]](), text)
    return re.sub(r"(?m)^<!-- .* -->$", "", text)  # a comment beside a table would become one of its rows


def relinked(path: str, text: str) -> tuple[str, set[str]]:
    """Points a page's links at their places in the site. Also returns their targets' paths in the repository."""
    targets = set()

    def link(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        targets.add(target := posixpath.normpath(posixpath.join(posixpath.dirname(path), found[1])))
        return "](" + posixpath.relpath(_place(target), posixpath.dirname(_place(path)) or ".")

    return _CODE_OR_LINK.sub(link, text), targets


def _place(path: str) -> str:
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return "index.md" if path == "README.md" else f"repository/{path.removesuffix('.md')}.md"
