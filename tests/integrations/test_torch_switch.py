"""nolibm.torch.install(): nolibm's values, with everything else as in stock PyTorch."""

import json
import math
import os
import shutil
import threading
from importlib.util import find_spec

import gmpy2
import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python
from hypothesis import given, settings
from hypothesis import strategies as st
from selection import SLOW

import nolibm

pytest.importorskip("torch")

import torch
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from nolibm._frontends.torch.audit import _EXACT
from nolibm._frontends.torch.pointwise import functions
from nolibm.torch import audit, install, uninstall


def random(*shape, dtype=torch.float32, seed=0):
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(shape)).to(dtype)


def outcome(compute):
    try:
        return compute()
    except (RuntimeError, IndexError) as error:
        return type(error), str(error)


def assert_like_stock(compute, **tolerances):
    """The same error, or else the same types and strides, and values that are close."""
    stock = outcome(compute)
    with install():
        ours = outcome(compute)
    if any(isinstance(each, tuple) and isinstance(each[0], type) for each in (ours, stock)):
        assert ours == stock
    else:
        torch.testing.assert_close(ours, stock, equal_nan=True, check_stride=True, **tolerances)


def with_gradients(function, *operands):
    leaves = [x.detach().requires_grad_() for x in operands]
    y = function(*leaves)
    return y, *torch.autograd.grad(y, leaves, random(*y.shape, dtype=y.dtype, seed=9))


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
        with pytest.warns(UserWarning, match="no correctly rounded .*logaddexp"), install(ulp=0.5):
            assert torch.equal(x.sin(), nolibm.sin(x, ulp=0.5))
            assert torch.equal(x.logaddexp(x * x), nolibm.logaddexp(x, x * x))
        assert torch.equal(x.tan(), nolibm.tan(x, ulp=3.5))
        assert not torch.equal(x.tan(), stock)
    uninstall()
    assert torch.equal(x.tan(), stock)
    assert torch.backends.mha.get_fastpath_enabled()
    with pytest.raises(ValueError, match="ulp"):
        install(ulp=0.1)


@st.composite
def operands(draw):
    if draw(st.integers(0, 4)) == 0:
        return draw(st.sampled_from([2, 0.5, -1, 2.5, True, 1j]))
    dtype = draw(
        st.sampled_from([torch.float32, torch.float32, torch.bfloat16, torch.float64, torch.int32, torch.cfloat])
    )
    x = (random(3, 4, 6).abs() * 2 + 1).to(dtype)
    views = [x, x[0, 0, 0], x[:, :1], x[:0], x.mT.contiguous().mT, x[:1].expand(3, 4, 6), x[..., ::2], x.to("meta")]
    return draw(st.sampled_from(views))


@settings(max_examples=300)
@given(operands(), operands(), operands(), st.sampled_from(["pow", "fmod", "atan2", "sigmoid"]), st.integers(0, 2))
def test_promotion_strides_and_errors_stay(a, b, out, name, form):
    def compute():
        arguments = [
            x.clone() if isinstance(x, torch.Tensor) and form else x for x in (a, b)[: 1 + (name != "sigmoid")]
        ]
        try:
            if form == 1:
                return getattr(arguments[0], f"{name}_")(*arguments[1:])
            return getattr(torch, name)(*arguments, **({"out": out.new_empty(0)} if form else {}))
        except (TypeError, AttributeError):  # no such form
            return 0

    assert_like_stock(compute, rtol=0.02, atol=0.02)


@pytest.mark.parametrize("length", [1, 15, 16, 100, 1024, 9000, 70001])
def test_rows_have_the_bits_of_fused_formulas(length):
    @nolibm.fuse
    def softmax(x):
        e = np.exp(x - x.max(axis=-1, keepdims=True))
        return e * (1 / e.sum(axis=-1, keepdims=True))

    @nolibm.fuse
    def layer_norm(x, w):
        d = x - x.mean(axis=-1, keepdims=True)
        return d * nolibm.rsqrt((d * d).mean(axis=-1, keepdims=True) + 1e-5) * w

    for dtype in (torch.float32, torch.float64):  # only in float64 does a sum's order show
        x, w = random(3, length, dtype=dtype) * 30, random(length, dtype=dtype, seed=1)
        with install():
            assert_same_bits(x.softmax(-1).numpy(), softmax(x.numpy()))
            assert_same_bits(functional.layer_norm(x, [length], w).numpy(), layer_norm(x.numpy(), w.numpy()))


def test_narrow_rows_are_computed_in_float32():
    x = (random(5, 300) + 40).bfloat16()
    with install():
        for function in (lambda x: x.softmax(-1), lambda x: functional.layer_norm(x, [300]), lambda x: x.logsumexp(1)):
            assert torch.equal(function(x), function(x.float()).bfloat16())


ROWS = {
    "softmax": lambda x, w: (x * w).softmax(1),
    "log_softmax": lambda x, w: (x * w).mT.log_softmax(-1),
    "logsumexp": lambda x, w: (x * w).logsumexp((0, 2), keepdim=True),
    "layer_norm": lambda x, w: functional.layer_norm(x, w.shape, w, w * 2),
    "layer_norm without weights": lambda x, w: functional.layer_norm(x * w, [7]),
    "rms_norm": lambda x, w: functional.rms_norm(x, w.shape, w),
    "rms_norm of nothing": lambda x, w: functional.rms_norm(x[:0], w.shape, w),
    "activations": lambda x, w: functional.gelu(x).tanh() + functional.silu(w).sigmoid() + functional.softplus(x, 3, 2),
    "a wrong axis": lambda x, w: x.softmax(3),
    "a repeated axis": lambda x, w: x.logsumexp((1, 1)),
    "a wrong weight": lambda x, w: functional.layer_norm(x, [7], w),
    "a wrong shape": lambda x, w: functional.rms_norm(x, [5], w),
}


@pytest.mark.parametrize("name", ROWS)
def test_rows_and_their_gradients_agree_with_pytorchs(name):
    x, w = random(3, 5, 7, dtype=torch.float64), random(5, 7, dtype=torch.float64, seed=1)
    assert_like_stock(lambda: with_gradients(ROWS[name], x, w), rtol=1e-12, atol=1e-13)


def test_rows_of_special_values():
    x = torch.tensor([[-np.inf, 0, 1], [-np.inf] * 3, [np.inf, 0, 1], [0, np.nan, 1], [-3e38, 3e38, 0], [-0.0] * 3])
    assert_like_stock(lambda: (x.softmax(1), x.log_softmax(1), x.logsumexp(1), x[:0].softmax(1), x[:, :0].logsumexp(1)))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("norm", [functional.layer_norm, functional.rms_norm])
def test_a_norm_holds_on_the_whole_range(norm, dtype):
    """Scaling a row by a power of two changes nothing but its gradient, by the inverse."""
    limits, row = torch.finfo(dtype), torch.tensor([1.5, -1.5, 1.25, 1.5], dtype=dtype)
    top = math.frexp(limits.max)[1]
    scales = torch.tensor([[2.0**n] for n in (0, top - 1, top * 2 // 3, -top * 2 // 3, 8 - top)], dtype=dtype)
    with install():
        y, gradient = with_gradients(lambda x: norm(x, [4], eps=0.0), row * scales)
        right, unscaled = with_gradients(lambda x: norm(x, [4], eps=0.0), row.expand(5, 4))
        assert torch.equal(y, right)
        torch.testing.assert_close(gradient, unscaled / scales, rtol=4 * limits.eps, atol=4 * limits.eps * limits.tiny)
        assert norm(torch.tensor([1e25, -1e25] * 2, dtype=dtype), [4]).tolist() == pytest.approx([1, -1, 1, -1])
        assert not functional.layer_norm(torch.full([2, 4], limits.max, dtype=dtype), [4]).any()


def test_a_norm_keeps_pytorchs_layout():
    x = random(2, 3, 4, 5)
    for laid in (x.contiguous(memory_format=torch.channels_last), x.transpose(0, 1), x[:, ::2], x[:1].expand_as(x)):
        assert_like_stock(lambda: (functional.rms_norm(laid, [5]), functional.layer_norm(laid, [5])))  # noqa: B023


@pytest.mark.parametrize(("dtype", "gap"), [(torch.float32, 16.942385), (torch.float32, 80), (torch.float64, 600)])
def test_a_probability_near_one_keeps_its_distance_from_one(dtype, gap):
    x = torch.tensor([gap, 0], dtype=dtype, requires_grad=True)
    with gmpy2.context(precision=100):
        right = pytest.approx(float(gmpy2.log1p(gmpy2.exp(-x[0].item()))), rel=2 * torch.finfo(dtype).eps, abs=0)
    with install():
        y = x.log_softmax(0)[0]
        assert (-y.item(), (-x.detach()).logsumexp(0).item(), torch.autograd.grad(y, x)[0][0].item()) == (right,) * 3


@pytest.mark.parametrize("poison", [math.inf, -math.inf, math.nan, 3e38])
@pytest.mark.parametrize("causal", [True, False])
def test_a_masked_key_never_reaches_the_result(poison, causal):
    def attend(q, k, v):
        mask = None if causal else torch.arange(5)[None] < 4
        return functional.scaled_dot_product_attention(q, k, v, mask, is_causal=causal)

    q, k, v = (random(1, 2, 4 + bool(seed), 8, seed=seed) * 2 for seed in range(3))
    with install():
        clean = with_gradients(attend, q, k, v)
        for poisoned in (k, v):
            poisoned[0, 1, 4] = poison
            torch.testing.assert_close(with_gradients(attend, q, k, v), clean, rtol=0, atol=0)


def test_a_key_that_some_queries_see_reaches_only_those():
    ones = torch.ones(1, 1, 3, 2)
    odd = ones.index_fill(2, torch.tensor(2), math.inf)
    with install():
        by_key, by_value = (
            functional.scaled_dot_product_attention(ones, *x, is_causal=True) for x in ((odd, ones), (ones, odd))
        )
    assert_same_bits(
        (by_key.numpy()[0, 0, :, 0], by_value.numpy()[0, 0, :, 0]),
        (np.float32([1, 1, np.nan]), np.float32([1, 1, np.inf])),
    )


@pytest.mark.parametrize(
    ("heads", "queries", "keys", "options"),
    [(4, 5, 9, {"scale": -0.3}), (2, 600, 600, {"is_causal": True}), (2, 9, 5, {"is_causal": True}), (4, 3, 6, None)],
)
def test_attention_and_its_gradients_agree_with_pytorchs(heads, queries, keys, options):
    q = random(2, queries, 4, 8, dtype=torch.float64).transpose(1, 2)
    k, v = (random(2, heads, keys, 8, dtype=torch.float64, seed=seed) for seed in (1, 2))
    options = options or {"attn_mask": (random(2, 1, queries, keys) > 0) & torch.tensor([[True], [False], [True]])}

    def attend(q, k, v):
        return functional.scaled_dot_product_attention(q, k, v, enable_gqa=True, **options)

    assert_like_stock(lambda: with_gradients(attend, q, k, v), rtol=1e-11, atol=1e-13)


def test_audit_names_what_may_differ():
    layer, x = torch.nn.TransformerEncoderLayer(8, 2, 16, activation="gelu", batch_first=True).eval(), random(1, 4, 8)
    for mode in (torch.no_grad, torch.inference_mode):
        with install(), mode(), audit() as outside:
            functional.elu(layer(x)).add(x, alpha=3).sum().cfloat().exp()
        assert outside.keys() - {"addmm", "mm", "_to_copy"} == {"bmm", "elu", "add", "sum", "exp"}
    with audit() as outside:
        x.sin().softmax(0) * nolibm.sin(x)
    assert outside == {"sin": 1, "_softmax": 1}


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


MODEL = """
    import hashlib, sys, numpy, torch, nolibm.torch
    from torch import nn

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            layers = (nn.TransformerEncoderLayer(32, 2, 64, 0, a, batch_first=True) for a in ("gelu", nn.SiLU()))
            self.layers = nn.ModuleList(layers)
            self.norm = nn.RMSNorm(32)

        def forward(self, x):
            for layer in self.layers:
                x = layer(x)
            return (self.norm(x) * 2).sin_().log_softmax(-1)

    def random(*shape, source=numpy.random.default_rng(0)):
        return torch.from_numpy(source.standard_normal(shape, "f4")) / 4

    def digest(*tensors):
        print(hashlib.sha256(b"".join(x.detach().numpy().tobytes() for x in tensors)).hexdigest())

    model, x = Model(), random(4, 128, 32)
    for p in model.parameters():
        p.data = random(*p.shape)
"""
# On Intel's processors, only MKL_CBWR keeps the matrix products from depending on the number of threads.
SETTINGS = [
    {"ATEN_CPU_CAPABILITY": "default", "OMP_NUM_THREADS": "1", "MKL_CBWR": "AUTO,STRICT"},
    {"ATEN_CPU_CAPABILITY": "avx2", "OMP_NUM_THREADS": "2", "MKL_CBWR": "AUTO,STRICT"},
]
needs_avx2 = pytest.mark.skipif("AVX" not in torch.backends.cpu.get_cpu_capability(), reason="needs AVX2")


@needs_avx2
def test_what_the_audit_passes_has_the_same_bits_with_any_vector_code_and_threads():
    code = "import runpy, sys; runpy.run_path(sys.argv.pop(1))"
    script = os.path.join(os.path.dirname(__file__), "exact_operations.py")
    settings = [*SETTINGS, {"OMP_NUM_THREADS": "3"}]
    (first, ran), *others = (json.loads(run_python(code, script, "float32", "bfloat16", **each)) for each in settings)
    assert set(ran) >= _EXACT
    differing = {case for case in first for other, _ in others if other[case] != first[case]}
    assert first["maximum, zeros, float32"][0] == ["maximum"] and "maximum, zeros, float32" in differing
    assert not [case for case in differing if not first[case][0]]
    counted = {name for case, (names, _) in first.items() if "ordinary" in case for name in names}
    assert counted <= {"sort", "topk", "_to_copy", "copy", "clamp", "clamp_min", "clamp_max"}  # ties, uint8 and -0


@needs_avx2
def test_gradients_of_two_layers_do_not_depend_on_the_vector_code_or_threads():
    code = """
    for _ in range(2):
        digest(*torch.autograd.grad(model(x), list(model.parameters()), x))
        nolibm.torch.install()
    """
    (stock, ours), (other_stock, other) = (run_python(MODEL + code, **each).split() for each in SETTINGS)
    assert ours == other
    assert stock != other_stock


@needs_avx2
@pytest.mark.skipif(
    not (find_spec("transformers") and SLOW),
    reason="downloads a model; set NOLIBM_TEST_SLOW=1",
)
def test_an_unedited_model_does_not_depend_on_them():
    code = "import models; models.digest('sentence-transformers/all-MiniLM-L6-v2')"
    path = os.path.join(os.path.dirname(__file__), "../../benchmarks")
    (stock, ours), (other_stock, other) = (run_python(code, PYTHONPATH=path, **each).split() for each in SETTINGS)
    assert ours == other
    assert stock != other_stock


def test_compiled_and_exported_programs_keep_eager_modes_bits(tmp_path):
    code = """
    def small(x, w):
        return nn.functional.rms_norm(nn.functional.gelu(x).sin_(), [32], w).softmax(1) ** 2.5

    def with_gradient(function):
        y = function(x.requires_grad_(), model.norm.weight)
        return torch.stack([y, torch.autograd.grad(y, x, x.detach())[0]])

    compiled = torch.compile(small, fullgraph=True, backend=sys.argv[2])
    stock = with_gradient(compiled)
    with nolibm.torch.install():
        assert torch.equal(with_gradient(compiled), with_gradient(small))
        assert not torch.equal(with_gradient(compiled), stock)
        torch.export.save(torch.export.export(model, (x,)), sys.argv[1])
        digest(model(x))
    """
    saved = run_python(MODEL + code, tmp_path / "model.pt2", "inductor" if shutil.which("g++") else "aot_eager")
    code = """
    y = torch.export.load(sys.argv[1]).module()(x)
    assert y.requires_grad
    digest(y)
    """
    assert run_python(MODEL + code, tmp_path / "model.pt2", ATEN_CPU_CAPABILITY="default") == saved
