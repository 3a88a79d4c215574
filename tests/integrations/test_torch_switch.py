"""Functions under nolibm.torch.install(): nolibm's values, with everything else as in stock PyTorch."""

import threading
from functools import partial
from random import Random

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits, mixed

import nolibm

pytest.importorskip("torch")

import torch
from integrations.torch_checks import assert_like_stock, outcome, random, with_gradients
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from nolibm._frontends.torch.pointwise import functions
from nolibm.torch import install, uninstall


@pytest.mark.parametrize("function", [function for _, function in functions()], ids=lambda function: function.name)
def test_every_function_has_nolibms_bits_in_every_form(function):
    operands = [np.roll(mixed("float32", 300), k) for k in range(function.arity)]
    operands[0] = np.minimum(operands[0], 20) if function.name == "softplus" else operands[0]  # PyTorch's threshold
    right, theirs = getattr(nolibm, function.name)(*operands), function.find_in("torch", torch)
    first, *rest = map(torch.from_numpy, operands)
    with install():
        results = [theirs(first, *rest), theirs(first.repeat_interleave(2)[::2], *rest)]
        if "functional" not in function.name_in("torch"):
            results.append(theirs(first, *rest, out=torch.empty(0)))
        if in_place := getattr(first.clone(), f"{function.name}_", None):
            results.append(in_place(*rest))
    for result in results:
        assert_same_bits(result.numpy(), right)


def test_the_other_twins_in_torch_special():
    x, special = torch.from_numpy(mixed("float32", 300)), torch.special
    p = torch.tensor([-1, 0, 0.05, 0.3, 0.5, 0.97, 1, torch.nan], requires_grad=True)

    def logits():
        results = [torch.logit(p), torch.logit(p, 0.1), special.entr(p)]
        return [*results, *(torch.autograd.grad(y.sum(), p)[0] for y in results)]

    stock = logits()
    with install(), nolibm.torch.audit() as outside:
        torch.testing.assert_close(logits(), stock, equal_nan=True)
        found = special.logit(x), special.polygamma(0, x), special.polygamma(1, x), special.modified_bessel_i1(x)
        assert not outside
        special.polygamma(2, x)
    assert outside == {"polygamma": 1}
    right = (f(x.numpy()) for f in (nolibm.logit, nolibm.digamma, nolibm.trigamma, nolibm.i1))
    assert_same_bits(tuple(y.numpy() for y in found), tuple(right))
    assert_same_bits(nolibm.fuse(lambda x: special.bessel_j0(x))(x).numpy(), nolibm.j0(x.numpy()))
    stock = special.bessel_j0(x)
    with install(exclude="j0"):
        assert_same_bits(special.bessel_j0(x).numpy(), stock.numpy())


def test_composed_operations_gradients_and_other_threads_use_it_too():
    x, results = mixed("float32"), []
    leaf = torch.from_numpy(x).requires_grad_()
    with install():
        thread = threading.Thread(target=lambda: results.append(torch.arcsinh(leaf.detach())))
        thread.start()
        thread.join()
        leaf.sin().backward(torch.ones_like(leaf))
        assert_same_bits((leaf**2).detach().numpy(), (leaf * leaf).detach().numpy())
    assert_same_bits(results[0].numpy(), nolibm.asinh(x))
    assert_same_bits(leaf.grad.numpy(), nolibm.cos(x))


@pytest.mark.parametrize("function", [function for _, function in functions()], ids=lambda function: function.name)
def test_every_first_derivative_is_nolibms(function):
    def gradients(compute):
        leaves = [x.clone().requires_grad_() for x in operands]
        return tuple(y.numpy() + 0 for y in torch.autograd.grad(compute(*leaves), leaves, given))  # a copy adds +0

    sizes = torch.tensor([0.3, 1, 9, 1e-20, 1e22, 3]).repeat(50)
    operands, given = [random(300, seed=k) * sizes.roll(k) for k in range(function.arity)], random(300, seed=7)
    operands[0] = operands[0].clamp(max=20) if function.name == "softplus" else operands[0]  # PyTorch's threshold
    right = gradients(getattr(nolibm, function.name))
    with install():
        assert_same_bits(gradients(function.find_in("torch", torch)), right)
        if hasattr(torch.Tensor, f"{function.name}_"):
            assert_same_bits(gradients(lambda x, *rest: getattr(x * 1, f"{function.name}_")(*rest)), right)


def test_derivatives_that_pytorchs_formulas_lose():
    x = torch.tensor([-9.0109138, 1e22, 1e8, 1e8], requires_grad=True)
    with install():
        (x[0].tanh() + x[1].asinh() + x[2:].logsumexp(0)).backward()
    with gmpy2.context(precision=100):
        right = [gmpy2.sech(x[0].item()) ** 2, 1 / gmpy2.hypot(x[1].item(), 1), 0.5, 0.5]
    assert x.grad.tolist() == pytest.approx(list(map(float, right)), rel=3e-7, abs=0)


@pytest.mark.parametrize("function", [function for _, function in functions()], ids=lambda function: function.name)
def test_an_operand_may_be_overwritten_wherever_pytorch_allows_it(function):
    def compute():
        x = torch.full([3], 0.75, requires_grad=True)
        operand = x * 1
        y = function.find_in("torch", torch)(operand, *[torch.full([3], 0.5)] * (function.arity - 1))
        operand += 1
        return torch.autograd.grad(y.sum(), x)

    if isinstance((stock := outcome(compute))[0], torch.Tensor):
        with install():
            torch.testing.assert_close(compute(), stock, equal_nan=True)


def differentiated(x):
    return (
        (torch.atan2(x.tanh(), x.flip(0).sigmoid_()) + 2**x).logsumexp(0)
        + x.float().erf().sum()
        + torch.special.ndtr(x[0])
    )


@pytest.mark.parametrize(
    "transform",
    [
        torch.func.grad,
        torch.func.jacfwd,
        torch.func.hessian,
        lambda f: torch.func.jacrev(torch.func.grad(f)),
        lambda f: torch.func.jacrev(torch.func.jacfwd(f)),
        lambda f: torch.func.jacfwd(torch.func.jacfwd(f)),
        lambda f: lambda x: torch.vmap(torch.func.grad(f))(torch.stack([x, -x])),
        lambda f: lambda x: torch.autograd.functional.hessian(f, x),
        lambda f: lambda x: torch.autograd.functional.jacobian(f, x, vectorize=True),
        lambda f: lambda x: torch.autograd.functional.jacobian(f, x, vectorize=True, strategy="forward-mode"),
        lambda f: lambda x: with_gradients(lambda x: checkpoint(f, x, use_reentrant=False), x),
    ],
    ids="grad forward hessian twice mixed forward-twice vmap double batched batched-forward checkpoint".split(),
)
def test_every_way_to_differentiate_still_works(transform):
    x = random(4, dtype=torch.float64)
    assert_like_stock(lambda: transform(differentiated)(x.clone()), rtol=1e-5, atol=1e-6)


def test_install_nests_and_uninstall_restores():
    x = random(5000)
    stock = x.tan()
    with install(ulp=3.5):
        with pytest.warns(UserWarning, match="no correctly rounded .*digamma"), install(ulp=0.5):
            assert torch.equal(x.sin(), nolibm.sin(x, ulp=0.5))
            assert torch.equal(x.logaddexp(x * x), nolibm.logaddexp(x, x * x, ulp=0.5))
            assert torch.equal(torch.special.ndtr(x), nolibm.ndtr(x, ulp=0.5))
            assert torch.equal(x.digamma(), nolibm.digamma(x))
        assert torch.equal(x.tan(), nolibm.tan(x, ulp=3.5))
        assert not torch.equal(x.tan(), stock)
    uninstall()
    assert torch.equal(x.tan(), stock)
    assert torch.backends.mha.get_fastpath_enabled()
    with pytest.raises(ValueError, match="ulp"):
        install(ulp=0.1)


def operand(choose):
    if choose(range(5)) == 0:
        return choose([2, 0.5, -1, 2.5, True, 1j])
    dtype = choose([torch.float32, torch.float32, torch.bfloat16, torch.float64, torch.int32, torch.cfloat])
    x = (random(3, 4, 6).abs() * 2 + 1).to(dtype)
    return choose(
        [x, x[0, 0, 0], x[:, :1], x[:0], x.mT.contiguous().mT, x[:1].expand(3, 4, 6), x[..., ::2], x.to("meta")]
    )


@pytest.mark.parametrize("name", ["pow", "fmod", "atan2", "sigmoid"])
def test_promotion_strides_and_errors_stay(name):
    def compute(form, a, b, out):
        arguments = [
            x.clone() if isinstance(x, torch.Tensor) and form else x for x in (a, b)[: 1 + (name != "sigmoid")]
        ]
        try:
            if form == 1:
                return getattr(arguments[0], f"{name}_")(*arguments[1:])
            return getattr(torch, name)(*arguments, **({"out": out.new_empty(0)} if form else {}))
        except (TypeError, AttributeError):  # no such form
            return 0

    choose = Random(name).choice
    calls = [partial(compute, k % 3, *(operand(choose) for _ in range(3))) for k in range(90)]
    assert_like_stock(*calls, rtol=0.02, atol=0.02)


def test_a_fused_function_takes_pytorchs_spellings():
    def plain(x, y):
        gate = torch.where(x > 0, torch.sigmoid(x.float()), functional.gelu(y, approximate="tanh").to(torch.float32))
        return (gate.clamp(min=-0.1).pow(3) + x.abs().rsqrt()).tanh_().type_as(y).masked_fill(y > 1, 2)

    x, y = random(300, dtype=torch.bfloat16), random(300, dtype=torch.float64, seed=1)
    with install():
        assert torch.equal(nolibm.fuse(plain)(x, y), plain(x, y))
    for wrong, message in [
        (lambda a: torch.cumsum(a, 0), "cumsum"),
        (lambda a: torch.add(a, a, alpha=2), "no options"),
    ]:
        with pytest.raises(TypeError, match=message):
            nolibm.fuse(wrong)(x)
