"""What `help`, an editor and a type checker see."""

import doctest
import inspect
from pathlib import Path

import numpy as np
import pytest

import nolibm
from nolibm._math.functions import FUNCTIONS

CALLABLES = [name for name in nolibm.__all__ if name.islower()]


@pytest.mark.parametrize("name", CALLABLES)
def test_every_public_function_has_types_and_an_example_that_runs(name):
    function = getattr(nolibm, name)
    assert name in dir(nolibm)
    assert all(p.annotation is not p.empty for p in inspect.signature(function).parameters.values())
    example = doctest.DocTestParser().get_doctest(function.__doc__, {"nolibm": nolibm, "np": np}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted and not failed


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_declared_keywords_and_defaults_are_the_real_ones(name):
    function = getattr(nolibm, name)
    call = inspect.signature(function).bind(
        *(np.array(x.typical[1:], x.type.dtype if x.type else "float32") for x in FUNCTIONS[name].inputs)
    )
    call.apply_defaults()
    assert {"out", "ulp", "ops", "threads", "where", "dtype", "atol", "rtol", "domain"} < call.arguments.keys()
    assert np.array_equal(function(**call.arguments), function(*call.args))


def test_an_editor_sees_names_signatures_and_docstrings_without_running_anything():
    jedi = pytest.importorskip("jedi")
    project = jedi.Project(Path(nolibm.__file__).parents[1])

    def after(text):
        return jedi.Script(f"import nolibm\n{text}", project=project, environment=jedi.InterpreterEnvironment())

    completions = {item.name: item for item in after("nolibm.").complete()}
    assert set(nolibm.__all__) <= set(completions)
    assert ">>> nolibm.sin(1e+22)" in completions["sin"].docstring()
    for name, parameter in [("sin", "ulp"), ("pow", "x2"), ("fuse", "function")]:
        assert parameter in [p.name for p in after(f"nolibm.{name}(").get_signatures()[0].params]
