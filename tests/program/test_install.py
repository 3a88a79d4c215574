"""`nolibm.install()`, which turns on every switch."""

import numpy as np
import pytest
from program import probes
from program.probes import X, run_script
from selection import slow

import nolibm


@pytest.fixture(autouse=True)
def switches_off():
    yield
    nolibm.uninstall()


def test_it_nests_with_single_switches_and_excludes_by_name():
    stock, ours, loose = probes.expected()
    others = ["torch", "numba", "tinygrad"]  # earlier tests may have imported them
    with nolibm.install(ulp=3.5, exclude=others):
        assert probes.tanh() == loose
        with nolibm.numpy.install():
            assert probes.tanh() == ours
        assert probes.tanh() == loose
        for name in ("tanh", "numpy.tanh", "numpy"):
            with nolibm.install(exclude=iter([name, "erf", *others])):  # NumPy has no erf
                assert probes.tanh() == stock
                assert name == "numpy" or np.array_equal(np.sinh(X), nolibm.sinh(X))
    assert probes.tanh() == stock
    nolibm.numpy.install(exclude="sin")
    assert probes.tanh() == ours
    nolibm.uninstall()
    assert probes.tanh() == stock


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ulp": 0.1}, "cannot be met"),
        ({"exclude": 3}, "names of functions"),
        ({"exclude": "pytorch"}, "name a library"),
        ({"exclude": "numpy.erf"}, "cannot exclude 'erf'"),
    ],
)
def test_a_bad_request_changes_nothing(options, message):
    loose = probes.expected()[2]
    nolibm.numpy.install(ulp=3.5)
    with pytest.raises((ValueError, TypeError), match=message):
        nolibm.install(**options)
    assert probes.tanh() == loose


def test_it_imports_no_library_and_refuses_one_that_it_cannot_serve(tmp_path):
    (tmp_path / "torch.py").write_text("__version__ = '1.0'")
    (tmp_path / "tinygrad").mkdir()  # a folder of data, which is no library
    code = """
        import importlib.util, sys
        import nolibm, probes

        def refusal(action):
            try:
                action()
            except RuntimeError as error:
                return str(error)

        stock, ours, _ = probes.expected()
        nolibm.install()
        assert importlib.util.find_spec("torch").loader.get_source("torch")
        assert not {"torch", "numba", "tinygrad", "multiprocessing"} & set(sys.modules)
        assert 'exclude=["torch"]' in refusal(lambda: __import__("torch"))
        assert 'exclude=["torch"]' in refusal(lambda: __import__("torch"))  # a second try is not let through
        nolibm.uninstall()
        import torch
        assert type(torch.__loader__).__name__ == type(torch.__spec__.loader).__name__ == "SourceFileLoader"
        assert 'exclude=["torch"]' in refusal(nolibm.install) and probes.tanh() == stock
        nolibm.install(exclude="torch")
        assert probes.tanh() == ours
    """
    run_script(tmp_path, code)


@slow
def test_libraries_get_their_switch_as_they_are_imported(tmp_path):
    for name in ("torch", "numba", "tinygrad"):
        pytest.importorskip(name)
    code = """
        import nolibm, numpy as np, probes

        def three():
            x = probes.X
            found = torch.tensor(x).tanh(), numba.njit(lambda x: np.tanh(x))(x), Tensor(x, device="CPU").tanh().numpy()
            return [np.asarray(y).tobytes() for y in found]

        ours = probes.expected()[1]
        with nolibm.install(exclude=["torch.softmax", "erf"]):
            import nolibm.torch  # here the library is imported by a module that its switch needs
            import numba, torch
            from tinygrad import Tensor
            assert three() == [ours] * 3
        assert ours not in three()
    """
    run_script(tmp_path, code)
