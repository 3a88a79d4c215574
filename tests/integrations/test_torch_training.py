"""What training needs of PyTorch's switch: sums, norms, optimisers' steps, losses and random numbers."""

import json
from fractions import Fraction
from importlib.util import find_spec
from pathlib import Path

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits, run_python
from hypothesis import given, settings
from hypothesis import strategies as st
from selection import slow

import nolibm

pytest.importorskip("torch")

import torch
from torch.nn import functional
from training_operations import models, operations

from nolibm._codegen.llvm.machine import host
from nolibm._frontends.torch.training import EXACT
from nolibm.torch import audit, install

HERE = Path(__file__).parent
# The weights after 30 steps from `torch.manual_seed(0)`, in PyTorch 2.13. Every processor must give these.
PINNED = {"small transformer": "25d569c018188040", "small network": "03fe961c6b951cd0"}
POORER = {"ATEN_CPU_CAPABILITY": "default", "MKL_CBWR": "COMPATIBLE", "ONEDNN_MAX_CPU_ISA": "SSE41"}
POORER |= {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA", "NOLIBM_ISA": "avx2" if host().arch == "x86_64" else ""}


def random(*shape, dtype=torch.float32, seed=0):
    return torch.from_numpy(np.asarray(np.random.default_rng(seed).standard_normal(shape))).to(dtype)


def outcome(compute):
    try:
        return compute()
    except (RuntimeError, TypeError) as error:
        return f"{type(error)}: {error}"


@pytest.fixture(scope="module")
def trained():
    return models(audited_steps=1)


def test_thirty_steps_of_training_give_the_pinned_weights(trained):
    if not torch.__version__.startswith("2.13."):
        pytest.skip("the hashes hold for PyTorch 2.13, whose modules and optimiser choose the operations")
    assert trained == {name: [digest, {}] for name, digest in PINNED.items()}


@slow
def test_training_has_the_same_bits_on_a_poorer_machine_and_other_threads(trained):
    code = """
    import json, sys, torch
    sys.path.append(sys.argv[1])
    from training_operations import models, operations
    torch.set_num_threads(int(sys.argv[2]))
    print(json.dumps([operations("float32", "bfloat16"), models()]))
    """
    here = [_, outside, ran], _ = [operations("float32", "bfloat16"), trained]
    assert not outside and set(ran) >= EXACT
    assert json.loads(run_python(code, HERE.parent, 1 if torch.get_num_threads() > 1 else 2, **POORER)) == here


@slow
@pytest.mark.skipif(not find_spec("expecttest"), reason="PyTorch's own samples need expecttest")
def test_pytorchs_own_samples_agree():
    code = "import runpy, sys; runpy.run_path(sys.argv.pop(1))"
    *faults, count = run_python(code, HERE / "training_samples.py", "float32").splitlines()
    assert not faults and int(count) > 800


@settings(max_examples=100)
@given(st.lists(st.sampled_from([1, 2, 5, 19, 36]), min_size=1, max_size=3), st.data())
def test_sums_and_means_have_nolibms_bits(shape, data):
    dtype = data.draw(st.sampled_from([torch.float16, torch.float32, torch.float64]))
    x = random(*shape, dtype=dtype).permute(data.draw(st.permutations(range(len(shape)))))
    axes = tuple(data.draw(st.lists(st.integers(-len(shape), -1), min_size=1, unique=True)))
    keepdims = data.draw(st.booleans())
    for name in ("sum", "mean"):
        right = getattr(nolibm, name)(x.numpy(), axes, keepdims=keepdims)
        assert_same_bits(getattr(nolibm, name)(x, axes, keepdims=keepdims).numpy(), right)


def test_every_spelling_of_a_sum_has_them():
    x = random(3000, 40, dtype=torch.float64)
    right = nolibm.sum(x.numpy(), 0)
    assert not np.array_equal(x.sum(0), right)
    with install():
        for result in (x.sum(0), x.T.sum(1), torch.sum(x, 0, out=x.new_empty(0)), x.sum_to_size(40)):
            assert_same_bits(result.numpy(), right)
        assert_same_bits(x.mean().numpy(), nolibm.mean(x.numpy()))
        assert_same_bits(x.float().sum(0, dtype=torch.float64).numpy(), nolibm.sum(x.float().double().numpy(), 0))
        assert_same_bits(x.norm().numpy(), np.sqrt(nolibm.sum(x.numpy() ** 2)))
        assert torch.ones(2).expand(20_000_000, 2).mean(0).tolist() == [1, 1]


def test_nolibms_own_sums_of_tensors_have_gradients():
    x = random(3, 4).requires_grad_()
    (nolibm.sum(x, 0)[1] + nolibm.mean(x) * 12 + nolibm.sum(x, ())[0, 0]).backward()
    assert x.grad.tolist() == [[2, 2, 1, 1], [1, 2, 1, 1], [1, 2, 1, 1]]
    assert nolibm.mean(torch.tensor([1, 2])).item() == 1.5
    with pytest.raises(TypeError, match="on the CPU"):
        nolibm.sum(x.to("meta"))


@st.composite
def operands(draw):
    if draw(st.integers(0, 2)) == 0:
        return draw(st.sampled_from([2, 300, 2**63, 0.3, 0.0, -0.0, 1e39, True, 1j]))
    dtypes = [torch.float32, torch.float32, torch.bfloat16, torch.float64, torch.int8, torch.bool, torch.cfloat]
    x = (random(3, 4, 6) * 3).to(draw(st.sampled_from(dtypes)))
    return draw(
        st.sampled_from(
            [x, x, x[0, 0, 0], x[:, :1], x[:0], x.mT.contiguous().mT, x[:1].expand(3, 4, 6), -x.real.float() * 0]
        )
    )


def test_additions_keep_pytorchs_types_layouts_and_errors_and_without_alpha_its_bits():
    cases = []

    @settings(max_examples=600)
    @given(st.tuples(*[operands()] * 3, st.sampled_from([1, 1, 1.0, 2, 0.3, 0, True, 1j]), st.integers(0, 5)))
    def collect(case):
        cases.append(case)

    def compute(a, b, out, alpha, form):
        name = "add" if form % 2 else "sub"
        if form > 3 and isinstance(a, torch.Tensor):
            return getattr(a.clone(), f"{name}_")(b, alpha=alpha)
        into = {"out": out.new_empty(0)} if form > 1 and isinstance(out, torch.Tensor) else {}
        return getattr(torch, name)(a, b, alpha=alpha, **into)

    collect()
    stock = [outcome(lambda: compute(*case)) for case in cases]  # noqa: B023
    with install():
        ours = [outcome(lambda: compute(*case)) for case in cases]  # noqa: B023
    for case, y, right in zip(cases, ours, stock, strict=True):
        if isinstance(right, str) or isinstance(y, str):
            either_may_be_first = case[3] != 1 and case[4] > 1  # of a fault in the operands and one in the target
            assert y == right or (either_may_be_first and type(y) is type(right)), case
        else:
            tolerance = 0 if case[3] == 1 else 0.03
            torch.testing.assert_close(y, right, rtol=tolerance, atol=tolerance, check_stride=True, equal_nan=True)
            assert tolerance or y.is_complex() or torch.equal(y.signbit(), right.signbit())


@pytest.mark.parametrize(
    ("name", "count", "keyword", "right"),
    [
        ("add", 2, "alpha", lambda a, b, t: gmpy2.fma(t, b, a)),
        ("sub", 2, "alpha", lambda a, b, t: gmpy2.fma(-t, b, a)),
        ("lerp", 2, "weight", lambda a, b, t: gmpy2.fma(t, b - a, a)),
        ("addcmul", 3, "value", lambda a, b, c, t: gmpy2.fma(t * b, c, a)),
    ],
)
def test_a_step_fuses_its_product_with_its_sum_in_every_form(name, count, keyword, right):
    (x, *others), number = (random(101, seed=k) for k in range(count)), {keyword: 0.3}
    with gmpy2.ieee(32):
        rows = zip(*(map(gmpy2.mpfr, y.tolist()) for y in (x, *others)), strict=True)
        expected = np.float32([float(right(*row, gmpy2.mpfr(0.3))) for row in rows])
    function, in_place, each = (
        getattr(*named) for named in ((torch, name), (torch.Tensor, f"{name}_"), (torch, f"_foreach_{name}"))
    )
    with install():
        results = [function(x, *others, **number), function(x, *others, **number, out=torch.empty(0))]
        results += [in_place(y, *others, **number) for y in (x.clone(), x.repeat_interleave(2)[::2])]
        results += each([x], *([y] for y in others), **number)
        with pytest.raises(RuntimeError, match="single memory location"):
            in_place(x[1:], *[x[:-1]] * (count - 1), **number)
    for result in results:
        assert_same_bits(result.numpy(), expected)


@pytest.mark.parametrize("kind", [torch.optim.Adam, torch.optim.AdamW])
@pytest.mark.parametrize(
    "options", [{}, {"amsgrad": True, "maximize": True, "weight_decay": 0.1}], ids=["plain", "all"]
)
def test_a_fused_adam_has_the_bits_of_the_plain_one(kind, options):
    def trained(**more):
        parameters = [random(70, 3).T.requires_grad_(), random(1).requires_grad_(), random(0).requires_grad_()]
        optimiser = kind(parameters, lr=0.1, **options, **more)
        for step in range(4):
            for p in parameters:
                p.grad = torch.empty_like(p).copy_(random(*p.shape, seed=step) / (1 + 9 * step))
            optimiser.step()
        return parameters, optimiser

    stock, _ = trained(fused=True)
    with install():
        parameters, optimiser = trained(fused=True)
        for others in (trained()[0], trained(foreach=True)[0]):
            torch.testing.assert_close(parameters, others, rtol=0, atol=0)
        optimiser.grad_scale, optimiser.found_inf = torch.tensor(4.0), torch.tensor(1.0)  # as a gradient scaler does
        optimiser.step()
        torch.testing.assert_close(parameters, stock)
        optimiser.found_inf, scaled = torch.tensor(0.0), parameters[0].grad.clone()
        optimiser.step()
        assert torch.equal(parameters[0].grad, scaled / 4)


def batch_norm_both_ways(x, weight, training):
    leaves = [y.detach().requires_grad_() for y in (x, weight, -weight)]
    running = random(len(weight), dtype=weight.dtype, seed=2), random(len(weight), dtype=weight.dtype, seed=3).abs()
    y = functional.batch_norm(leaves[0], *running, *leaves[1:], training)
    return y.detach(), *running, *torch.autograd.grad(y, leaves, random(*y.shape, dtype=y.dtype, seed=9))


@pytest.mark.parametrize("shape", [(9, 5), (7, 3, 2), (2, 3, 5, 7), (3, 2, 8, 9), (3, 2, 110, 110)], ids=str)
def test_batch_norm_has_the_bits_of_a_fused_formula_in_any_layout(shape):
    @nolibm.fuse
    def normalised(x, weight, *axes):
        d = x - x.mean(axes, keepdims=True)
        return d * (1 / np.sqrt((d * d).mean(axes, keepdims=True) + 1e-5) * weight) - weight

    x, weight = random(*shape, dtype=torch.float64) + 3, random(shape[1], dtype=torch.float64, seed=1)
    for training in (False, True):
        stock = batch_norm_both_ways(x, weight, training)
        with install():
            ours, last = (
                batch_norm_both_ways(y, weight, training) for y in (x, x.movedim(1, -1).contiguous().movedim(-1, 1))
            )
        torch.testing.assert_close(ours, stock, rtol=1e-11, atol=1e-12, check_stride=True)
        torch.testing.assert_close(last, ours, rtol=0, atol=0)
    spread = weight.numpy().reshape(-1, *[1] * (len(shape) - 2))
    assert_same_bits(ours[0].numpy(), normalised(x.numpy(), spread, 0, *range(2, len(shape))))


def test_norms_of_channels_take_huge_numbers_and_float32_parameters():
    x, weight = random(4, 6, 5, 5), random(6, seed=1)
    norms = (
        lambda x: functional.batch_norm(x, None, None, weight, None, True, eps=1e-30),
        lambda x: functional.group_norm(x, 3, weight, eps=1e-30),
    )
    with install():
        for norm in norms:
            assert torch.equal(norm(x * 2.0**100), norm(x))
            assert torch.equal(norm(x.bfloat16()), norm(x.bfloat16().float()).bfloat16())


def test_a_norm_is_rounded_once_however_long_or_large():
    for x in (random(100) * 1e30, random(70_001), random(2**16) * 1e-30):
        with gmpy2.context(precision=100):
            right = float(gmpy2.sqrt(gmpy2.mpq(sum(Fraction(each) ** 2 for each in x.tolist()))))
        with install():
            assert_same_bits(torch._foreach_norm([x])[0].numpy(), np.float32(right))
    with install():
        assert torch.tensor([-1e200], dtype=torch.float64).norm().item() == 1e200


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_a_seed_gives_nearly_pytorchs_own_numbers(dtype):
    def draws():
        generator = torch.Generator().manual_seed(7)
        tensors = [torch.empty(n, dtype=dtype) for n in (0, 6, 16, 2048, 1001)] + [torch.empty(8, 6, dtype=dtype).T]
        ways = ("uniform_", (-0.3, 1.4)), ("normal_", (1, 3)), ("bernoulli_", (0.3,))
        found = [getattr(x.clone(), way)(*numbers, generator=generator) for x in tensors for way, numbers in ways]
        return found, torch.randint(1000, [9], generator=generator)

    stock = draws()
    with install():
        tolerance = 30 * torch.finfo(dtype).eps if dtype.itemsize > 2 else 0.01
        torch.testing.assert_close(draws(), stock, rtol=tolerance, atol=tolerance, check_stride=True)
        assert (
            torch.empty(5000, dtype=dtype).uniform_(1, 1 + 2 * torch.finfo(dtype).eps).max()
            < 1 + 2 * torch.finfo(dtype).eps
        )
        for wrong in (lambda x: x.uniform_(2, 1), lambda x: x.normal_(0, -1), lambda x: x.bernoulli_(2)):
            with pytest.raises(RuntimeError, match="expects"):
                wrong(torch.empty(20, dtype=dtype))


@pytest.mark.parametrize(
    ("call", "inside"),
    [
        (lambda x: torch._foreach_mul([x], 2), ""),
        (lambda x: torch._foreach_lerp([x], [x], 0.3), "lerp"),
        (lambda x: torch._foreach_norm([x]), "linalg_vector_norm"),
        (lambda x: torch.ops.aten.norm.ScalarOpt_dim(x, 2, [0]), "linalg_vector_norm"),
        (lambda x: functional.embedding(torch.tensor([0]), x, max_norm=1), "linalg_vector_norm"),
        (lambda x: (torch.randn(3), torch.randn_like(x), torch.normal(0, 1, [3])), "normal normal normal"),
        (lambda x: (torch.rand(3), torch.rand_like(x)), "uniform uniform"),
        (
            lambda x: (x.bernoulli(0.5), x.abs().clamp(max=1).bernoulli()),
            "bernoulli",
        ),
        (
            lambda x: [f(x, x) for f in (functional.mse_loss, functional.huber_loss, functional.smooth_l1_loss)],
            "mean mean mean",
        ),
        (lambda x: functional.soft_margin_loss(x, x), "exp log1p mean"),
        (lambda x: functional.binary_cross_entropy_with_logits(x, x), "log_sigmoid_forward mean"),
        (lambda x: (torch.rsub(x, 1, alpha=2), 1 - x), "sub"),
    ],
)
def test_the_audit_sees_through_operations_that_call_others(call, inside):
    x = random(4, 5)
    with audit() as outside:
        call(x)
    assert sorted(outside.elements()) == inside.split()


@slow
def test_compiled_and_exported_training_keeps_eager_modes_bits():
    def make():
        torch.manual_seed(0)
        layers = torch.nn.BatchNorm2d(4), torch.nn.GroupNorm(2, 4)
        return torch.nn.Sequential(*layers)

    def step(prepare):
        model, x = make(), random(5, 4, 9, 9, dtype=torch.float32).requires_grad_()
        y = prepare(model)(x)
        return y, torch.autograd.grad(y, [x, *model.parameters()], y.detach()), list(model.buffers())

    with install():
        right = step(lambda model: model)
        compiled = step(lambda model: torch.compile(model, fullgraph=True, backend="aot_eager_decomp_partition"))
        torch.testing.assert_close(compiled, right, rtol=0, atol=0)
        exported = torch.export.export(make(), (random(5, 4, 9, 9),)).module()
    assert torch.equal(exported(random(5, 4, 9, 9)), right[0])


def test_a_python_integer_beyond_int64():
    x = torch.full((3, 2), 5.0).T
    with nolibm.torch.install():
        assert torch.equal(torch.remainder(x, 2**63), x)
