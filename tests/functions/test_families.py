"""All that is known of a function lies in its family's folder."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nolibm
from nolibm._core.formats import FLOAT32
from nolibm._core.ir import OpSet
from nolibm._core.ir.interpreter import interpret
from nolibm._math.catalog.selector import trace_recipe
from nolibm._math.functions import FAMILIES, FUNCTIONS
from nolibm._math.functions.exponential.kernels import Fits
from nolibm._math.functions.exponential.recipes import RECIPES
from nolibm._math.functions.recipe import STRICT, Setting

PACKAGE = Path(nolibm.__file__).parent
# These name functions for a reason of their own, and a new function needs no entry in them.
MAY_LIST = {
    "_frontends": "what each host calls a function, and how it treats some",
    "_analysis/bench": "the functions that are timed by default",
    "_analysis/prove/statements.py": "the blocks that state a claim",
    "_core/ir/claims.py": "the blocks that state a claim",
    "_math/functions/complex": "the family of the complex functions",
    "_math/oracle.py": "MPFR's names for two of C's",
    "_codegen/packages": "the functions of Rust's libm crate and of JavaScript's Math",
    "_codegen/libm/aliases.py": "the extra symbols of glibc and macOS",
    "_codegen/libm/arm.py": "the vector symbols of Arm's library",
    "_codegen/libm/names.py": "the names that are new in C23",
    "_codegen/libm/variants.py": "the two functions of C that store through a pointer or set signgam",
}


def tables_of_functions(source):
    """Gives the lines of the literals that name several functions. An operation such as sqrt does not count."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Dict(keys=items) | ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
                words = [item.value for item in items if isinstance(item, ast.Constant)]
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="split")):
                words = text.split()
            case _:
                continue
        if len({word for word in words if word in FUNCTIONS and word not in OpSet.STANDARD}) > 1:
            yield node.lineno


def test_no_table_outside_the_families_lists_functions():
    allowed = [*FAMILIES, *(PACKAGE / place for place in MAY_LIST)]
    paths = [path for path in PACKAGE.rglob("*.py") if not any(map(path.is_relative_to, allowed))]
    assert len(paths) > 100
    assert not [f"{path}:{line}" for path in paths for line in tables_of_functions(path.read_bytes())]


@pytest.mark.parametrize("source", ['{"sin": 1, "erf": 2}', 'x in ("log", "exp")', '"tan pow".split()'])
def test_a_table_of_functions_is_seen(source):
    assert list(tables_of_functions(source)) == [1]


@pytest.mark.parametrize("folder", FAMILIES, ids=lambda folder: folder.name)
def test_a_familys_tables_agree_with_its_records(folder):
    """An entry under a misspelt name would otherwise be ignored."""
    functions = FAMILIES[folder].functions
    names, table = {f.name for f in functions}, functions[0].table
    assert table("recipes", "RECIPES").keys() == names
    assert table("tolerant", "LADDERS").keys() <= names
    assert table("rounded", "ROUNDINGS").keys() <= {y.name for f in functions for y in f.outputs}
    assert table("rounded", "LARGE_INTEGERS").keys() == {
        y.name for f in functions if f.large_integers for y in f.outputs
    }
    assert all(len(f.libm.reaches) == f.arity for f in functions if f.libm)


def test_a_row_can_be_varied():
    """With the loose polynomial in its place, the strict row is the loose recipe."""
    s, x = Setting.of(FLOAT32, OpSet.STANDARD), np.linspace(-3, 3, 99, dtype=np.float32)
    strict = next(row for row in RECIPES["exp2"] if row.bound == STRICT and row.serves(s))
    varied = trace_recipe(FUNCTIONS["exp2"], s, strict._replace(constants=Fits.binary_loose).recipe(s))
    assert interpret(varied, x)[0].tobytes() == nolibm.exp2(x, ulp=3.5).tobytes() != nolibm.exp2(x).tobytes()


def test_importing_loads_only_the_records():
    heavy = "flint", "z3", "gmpy2", "recipes", "rounded", "proof", "truth"
    program = f"import sys, nolibm; print([m for m in sys.modules if m.rpartition('.')[2] in {heavy}])"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


NEW_FAMILY = {
    "__init__.py": """
from nolibm._math.functions.record import POSITIVE, Function, Input, Output, family
from nolibm._math.functions.standard import POSITIVE_NORMALS, Standard
root4 = Function(
    "root4", "The fourth root.", (16.0,), [Input((1, 9), POSITIVE)], [Output(lambda m, x, y: y / (4 * x))],
    reduced_by=None, libm=Standard((POSITIVE_NORMALS,)), proofs=("standard",),
)
FAMILY = family(__name__, "Roots", 101, [root4])
""",
    "truth.py": """
import gmpy2, numpy as np
from nolibm._math.oracle import Oracle
root4 = Oracle(lambda x: gmpy2.root(x, 4) if x else x, lambda x: np.sqrt(np.sqrt(x)))
""",
    "recipes.py": """
from nolibm._math.blocks.roots import square_root
from nolibm._math.functions.recipe import STRICT, WIDE, row
RECIPES = {"root4": [row(STRICT, WIDE, "", lambda x: square_root(square_root(x)))]}
""",
    "proof.py": """
from nolibm._math.enclosures.layouts import Statement, octaves
STATEMENTS = {"root4": Statement(lambda x: x.sqrt().sqrt(), octaves(4))}
""",
}


@pytest.mark.parametrize(
    ("command", "shown"),
    [("emit root4 --to libm", "root4f(float x)"), ("prove root4", "ULP on every finite input")],
    ids=["libm", "prove"],
)
def test_a_new_folder_is_all_that_a_function_needs(command, shown, tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "nolibm", ignore=shutil.ignore_patterns("__pycache__"))
    (folder := copy / "_math" / "functions" / "fourth").mkdir()
    for name, text in NEW_FAMILY.items():
        (folder / name).write_text(text)
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-m", "nolibm", *command.split(), "--ulp", "3.5"], env=env, capture_output=True, text=True
    )
    if "proofs need" in run.stderr:
        pytest.skip(run.stderr)
    assert run.returncode == 0 and shown in run.stdout, run.stderr
