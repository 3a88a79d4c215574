"""Complex tensors: calls, gradients and the switch."""

import numpy as np
import pytest
from complex.points import assert_same, hard, ordinary
from selection import slow

import nolibm
from nolibm._math.functions import COMPLEX

torch = pytest.importorskip("torch")
import nolibm.torch  # noqa: E402


def leaves(name):
    """Some points lie on a branch cut, where the sign of the zero picks the side."""
    z = np.append(ordinary(complex, 6), [complex(-2, 0.0), complex(2, -0.0)])
    operands = [z.real] if name == "cis" else [z, ordinary(complex, 8, seed=1)][: COMPLEX[name].arity]
    return [torch.tensor(x, requires_grad=True) for x in operands]


@pytest.mark.parametrize(
    "name", [name if name in ("multiply", "cis") else pytest.param(name, marks=slow) for name in COMPLEX]
)
@pytest.mark.thinned
def test_gradients_are_pytorchs(name):
    operands = [x[:6] for x in leaves(name)]
    stock = (lambda x: torch.exp(1j * x)) if name == "cis" else getattr(torch, name)
    found, expected = getattr(nolibm, name)(*operands), stock(*operands)
    given = torch.tensor(ordinary(complex, 6, seed=2))
    given = given if expected.is_complex() else given.real
    gradients = (torch.autograd.grad(y, operands, given) for y in (found, expected))
    torch.testing.assert_close(*gradients, rtol=1e-13, atol=0)


@slow
def test_a_fused_function_in_every_mode_of_differentiation():
    fused = nolibm.fuse(lambda z, x: (z.conj() * z * x + 1j * z.real, (z * x).imag))
    operands = leaves("sqrt")[0][:2], leaves("cis")[0][:1]
    assert torch.autograd.gradcheck(fused, operands, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(fused, operands)


def test_a_conjugated_view_is_read_as_its_values():
    z = ordinary("c8", 9)
    assert_same(nolibm.sqrt(torch.tensor(z).conj()).numpy(), nolibm.sqrt(z.conj()))
    with pytest.raises(ValueError, match="conjugated view"):
        nolibm.sqrt(torch.tensor(z), torch.tensor(z).conj())


@pytest.mark.parametrize("name", ["multiply", "divide", "sqrt", "absolute"])
def test_the_switch_serves_every_form_of_call(name):
    operands = hard(name, "c8")
    tensors, expected = [torch.tensor(x) for x in operands], getattr(nolibm, name)(*operands)
    stock = getattr(torch, name)(*tensors)
    with nolibm.torch.install():
        assert_same(getattr(torch, name)(*tensors).numpy(), expected)
        assert_same(getattr(torch, name)(*tensors, out=torch.empty_like(stock)).numpy(), expected)
        if stock.is_complex():
            wider = torch.empty_like(stock, dtype=torch.complex128)
            assert_same(getattr(torch, name)(*tensors, out=wider).numpy(), expected.astype(complex))
        wide = [x[::-1].copy() for x in operands]
        rows = getattr(torch, name)(*(torch.tensor(x).expand(150, -1).T[::2] for x in wide))
        assert_same(rows.numpy(), np.tile(expected[::-1][::2, None], 150))
    assert_same(getattr(torch, name)(*tensors).numpy(), stock.numpy())
    assert stock.numpy().tobytes() != expected.tobytes()


def test_pytorchs_own_errors_pass_through_the_switch():
    with nolibm.torch.install(), pytest.raises(NotImplementedError, match="not implemented for 'Float8_e5m2'"):
        torch.ones(3).to(torch.float8_e5m2).reciprocal()


def test_the_switch_serves_numbers_and_gradients_and_the_audit_knows():
    z = torch.tensor(values := ordinary("c8", 37), requires_grad=True)
    with nolibm.torch.install(), nolibm.torch.audit() as outside:
        y = z**2 / (1 + 2j)
        (gradient,) = torch.autograd.grad(z * 0.3j, z, y.detach())
        cube = z.detach()[::2] ** 3
    assert not outside
    assert_same(cube.numpy(), nolibm.multiply(nolibm.multiply(values, values), values)[::2])
    assert_same(y.detach().numpy(), nolibm.divide(nolibm.multiply(values, values), 1 + 2j))
    assert_same(gradient.numpy(), nolibm.multiply(y.detach().numpy(), (0.3j).conjugate()))
    with nolibm.torch.install(exclude="mul"), nolibm.torch.audit() as outside:
        z * z
    assert list(outside) == ["mul"]
