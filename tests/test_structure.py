"""What import-linter cannot see."""

import ast
from collections import defaultdict
from pathlib import Path

import nolibm
from nolibm._functions import FAMILIES

PACKAGE = Path(nolibm.__file__).parent
MODULES = {path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}


def test_a_class_name_has_one_meaning():
    """Each folder declares its own constants under the same three names."""
    homes = defaultdict(list)
    for path, module in MODULES.items():
        for node in module.body:
            if isinstance(node, ast.ClassDef) and node.name not in ("Fits", "RoundedFits", "TolerantFits"):
                homes[node.name].append(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_modules_are_imported_by_name_only_downward():
    def imports_by_name(module):
        calls = (ast.unparse(node.func) for node in ast.walk(module) if isinstance(node, ast.Call))
        return any(call.endswith(("import_module", "__import__")) for call in calls)

    assert {path for path, module in MODULES.items() if imports_by_name(module)} == {
        "__init__.py",  # the tools
        "_backends/target.py",  # the back ends
        "_bench/checkout.py",  # benchmarks/, outside the package
        "_cli/__init__.py",  # the commands
        "_functions/__init__.py",  # the families
        "_functions/record.py",  # a family's own modules
        "_fuse/function.py",  # cloudpickle
        "_fuse/stand_ins.py",  # what a user's function imports
        "_refresh/constants.py",  # each fits.py
        "_verify/subjects.py",  # what a user asks to check
        "tinygrad/_compatibility.py",  # tinygrad
    }


def test_every_family_explains_its_method():
    for folder, family in FAMILIES.items():
        title = (folder / "README.md").read_text(encoding="utf-8").partition("\n")[0].replace(",", " ").split()
        assert {function.name for function in family.functions} <= set(title)
