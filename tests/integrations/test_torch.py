import shutil

import numpy as np
import pytest
from array_checks import assert_same_bits, mixed, run_python

import nolibm
from nolibm._core.formats import FORMATS
from nolibm._math.functions import FUNCTIONS
from nolibm._runtime.call import Call

torch = pytest.importorskip("torch")


def tensor(array):
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, array.dtype.name))


def array(tensor):
    integers = tensor.detach().view(getattr(torch, f"int{8 * tensor.itemsize}"))
    return integers.numpy().view(str(tensor.dtype).removeprefix("torch."))


def leaf(*values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


@pytest.mark.parametrize("fmt", FORMATS)
def test_tensors_get_the_bits_of_arrays(fmt):
    x = mixed(FORMATS[fmt].dtype, 600).reshape(20, 30)
    result = nolibm.sin(tensor(x).T)
    assert result.stride() == (1, 30)
    assert_same_bits(array(result), nolibm.sin(x.T))
    assert_same_bits(array(nolibm.atan2(0.3, tensor(x)[3, 2])), nolibm.atan2(0.3, x[3, 2]))


def test_promotion_and_options():
    x = mixed("float32")
    assert_same_bits(array(nolibm.atan2(tensor(x), [[1.0], [2.0]])), nolibm.atan2(x, [[1.0], [2.0]]))
    assert_same_bits(array(nolibm.sin(tensor(x), dtype=torch.float64)), nolibm.sin(x, dtype="f8"))
    assert_same_bits(array(nolibm.sin(tensor(x), where=tensor(x) > 0)), nolibm.sin(x, where=x > 0))
    with pytest.warns(UserWarning, match="rounds sin's float32 operand"):
        nolibm.sin(tensor(x), dtype=torch.bfloat16)
    assert nolibm.exp2(torch.arange(3)).tolist() == [1, 2, 4]
    assert nolibm.sin(torch.empty(0, 2)).shape == (0, 2)


def test_a_gradient_with_more_operands_than_a_ufunc_may_have():
    code = """
        import nolibm, torch
        x = [torch.full((3,), 1.0, requires_grad=True) for _ in range(60)]
        nolibm.fuse(lambda *terms: sum(k * term for k, term in enumerate(terms)))(*x).backward(torch.ones(3))
        print(all(term.grad.tolist() == [k] * 3 for k, term in enumerate(x)))
    """
    assert run_python(code).split() == ["True"]


def test_a_function_of_rows_may_sum_float32_and_then_float64():
    from nolibm._frontends.torch.normalise import on_rows

    def body(m, x):
        square = x * x
        return [square.sum(), (square.astype("float64") + 1).sum()]

    x = torch.arange(200.0)
    assert [y.item() for y in on_rows(body, 1.0, 200, x)] == [2646700, 2646900]


def test_the_kernel_runs_on_the_tensors_own_memory(monkeypatch):
    seen, run = [], Call.run

    def spy(call, operands, out=None, where=True):
        if isinstance(operands[0], np.ndarray):
            seen.append((operands[0].ctypes.data, out[0].ctypes.data))
        return run(call, operands, out, where)

    monkeypatch.setattr(Call, "run", spy)
    x = torch.full((100,), 3, dtype=torch.bfloat16)[1::2]
    y = nolibm.exp2(x)
    assert nolibm.exp2(y, out=x) is x
    assert seen == [(x.data_ptr(), y.data_ptr()), (y.data_ptr(), x.data_ptr())]
    assert (x == 256).all()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_gradients_match_finite_differences(name):
    start = max(0, FUNCTIONS[name].inputs[0].domain[0])
    second = leaf([0.7], [0.2 if FUNCTIONS[name].special else -1.7])
    operands = [leaf(start + 0.3, start + 0.8), second, leaf(0.4)][: FUNCTIONS[name].arity]
    operands = [x.detach().int() if k in FUNCTIONS[name].integers else x for k, x in enumerate(operands)]
    assert torch.autograd.gradcheck(getattr(nolibm, name), operands)


def test_gradients_at_the_edges():
    def gradient(function, x):
        return torch.autograd.grad(function(x).sum(), x)[0].tolist()

    assert gradient(nolibm.tanh, leaf(30.0, -1000.0)) == pytest.approx([4 * np.exp(-60), 0], rel=1e-14, abs=0)
    assert gradient(lambda x: nolibm.pow(x, 2), leaf(0.0, -3.0)) == [0, -6]
    assert gradient(lambda x: nolibm.atan2(x, 2.0**600), leaf(2.0**600)) == [2.0**-601]
    assert gradient(nolibm.sin, leaf(1e8, dtype=torch.bfloat16)) == [nolibm.cos(1e8, dtype="bfloat16")]


def test_what_is_unused_or_not_selected_contributes_nothing():
    both, x = nolibm.fuse(lambda a: (a * 2, nolibm.sqrt(a))), leaf(0.0, -1.0, 4.0)
    assert torch.autograd.grad(both(x)[0].sum(), x)[0].tolist() == [2, 2, 2]
    assert torch.func.jacrev(both)(x.detach())[0].diagonal().tolist() == [2, 2, 2]
    y = nolibm.fuse(lambda a: nolibm.where(a > 0, nolibm.log(a) / a**1.5, a * a))(x)
    for expected in ([0, -2], [2, 2], [0, 0]):
        (y,) = torch.autograd.grad(y.sum(), x, create_graph=True)
        assert y[:2].tolist() == expected


@pytest.mark.parametrize("test", [lambda a: a >= 0.7, lambda a: a + 0.3 >= 1])
def test_the_backward_pass_takes_the_forward_passs_branch_and_constants(test):
    k, x = 3, leaf(0.69921875, dtype=torch.bfloat16)
    y = nolibm.fuse(lambda a: nolibm.where(test(a), k * a, a))(x)
    k = 5
    y.backward()
    assert (y.item(), x.grad.item()) == ((3 * x).item(), 3)


@pytest.mark.parametrize(("dtype", "x"), [(torch.float32, 100.0), (torch.float16, 12.0)])
def test_a_softplus_written_by_hand(dtype, x):
    @nolibm.fuse
    def softplus(a):
        return nolibm.where(a > 0, a, 0) + nolibm.log1p(nolibm.exp(nolibm.where(a > 0, -a, a)))

    t = leaf(x, 0.0, -1000.0, dtype=dtype)
    y = softplus(t)
    assert (y[0].item(), torch.autograd.grad(y.sum(), t)[0].tolist()) == (x, [1, 0.5, 0])


def test_an_exported_program_keeps_its_gradient_and_runs_in_a_new_process(tmp_path):
    fused = nolibm.fuse(lambda a, k: nolibm.where(a > 0, k * nolibm.tanh(a), a))

    class Model(torch.nn.Module):
        def forward(self, x):
            return fused(nolibm.sin(x, ulp=3.5), 2.5)

    x = leaf(0.5, -1.0)
    expected = [Model()(x).tolist(), torch.autograd.grad(Model()(x).sum(), x)[0].tolist()]
    torch.export.save(torch.export.export(Model(), (x,)), tmp_path / "model.pt2")
    code = """
        import sys, torch, nolibm.torch
        x = torch.tensor([0.5, -1.0], dtype=torch.float64, requires_grad=True)
        y = torch.export.load(sys.argv[1]).module()(x)
        print([y.tolist(), torch.autograd.grad(y.sum(), x)[0].tolist()])
    """
    assert run_python(code, tmp_path / "model.pt2").strip() == str(expected)
    with pytest.raises(ValueError, match="export the program again"):
        torch.ops.nolibm.elementwise("sin.0123456789abcdef", [x], 0)


def test_the_default_device_does_not_matter():
    x = torch.tensor([4.0])
    with torch.device("meta"):
        results = nolibm.pow(x, 2.5), nolibm.pow(x, [2.5]), nolibm.pow(x, 2.5, where=np.array([True]))
    assert [y.tolist() for y in results] == [[32]] * 3


def test_tensors_can_still_be_resized():
    x, out = torch.ones(2), torch.ones(2)
    for y in (x, out, nolibm.sin(x), *nolibm.sincos(x, out=(out, None))):
        assert y.resize_(100).shape == (100,)
    x.untyped_storage().resize_(4)
    with pytest.raises(ValueError, match="does not hold its elements"):
        nolibm.sin(x)


@pytest.mark.filterwarnings("ignore:dtype=")
@pytest.mark.parametrize("fmt", FORMATS)
def test_dtype_converts_tensors_as_it_does_arrays(fmt):
    x, same = mixed("float64"), nolibm.fuse(lambda a: a)
    x[:3] = [1 + 2**-11 + 2**-30, 1 + 2**-8 + 2**-30, 1000]
    for operand in (x, mixed("int64") >> 30):
        assert_same_bits(array(same(tensor(operand), dtype=fmt)), same(operand, dtype=fmt))


def test_python_bools_stay_pythons():
    assert nolibm.fuse(lambda a, p, q: a * (p + q))(torch.ones(1), True, True).item() == 2


def test_a_fused_function_is_differentiated_as_a_whole():
    inner = nolibm.fuse(lambda a, b: a / b - abs(b) ** 2)

    @nolibm.fuse
    def outer(x, y, n, scale):
        return nolibm.where(x > 0.5, inner(x, y) * n, nolibm.sin(x * scale) + np.maximum(x, -y)), x < y, x

    def differentiable(x, y):
        first, _, last = outer(x, y, torch.tensor([2, 3]), 0.7)
        return first, last

    operands = leaf(0.3, 0.8), leaf([0.6], [-1.7])
    assert torch.autograd.gradcheck(differentiable, operands)
    assert torch.autograd.gradgradcheck(differentiable, operands)


def test_numpy_code_is_differentiated():
    @nolibm.fuse
    def formula(a, b, kind):
        steps = a % b + a // b + np.round(a, 1) * np.sign(b) + np.radians(np.nan_to_num(a)) + np.ones_like(a)
        return np.select([a > 1, b > 1], [steps, np.polyval([1, 2, 3], a)], np.fmax(a, b) ** 3 if kind else 0)

    a, b = (torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in ([2.31, 0.4, -0.7], [0.9, 1.7, 0.3]))
    assert torch.autograd.gradcheck(lambda a, b: formula(a, b, "cubed"), (a, b))


def test_function_transforms():
    x = torch.linspace(-2, 2, 6).reshape(2, 3)
    assert torch.equal(torch.func.vmap(torch.func.grad(nolibm.sin))(x[0]), nolibm.cos(x[0]))
    assert torch.equal(torch.func.vmap(nolibm.atan2, (0, None))(x[0], x), nolibm.atan2(x[0, :, None, None], x))


def test_autograd_notices_a_write_through_out():
    x, other = leaf(1.0), torch.ones(1, dtype=torch.float64)
    product = x * other
    nolibm.sin(other, out=other)
    with pytest.raises(RuntimeError, match="inplace"):
        product.backward()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nolibm.sin(torch.ones(2, device="meta")), "is on meta.*nolibm emit"),
        (lambda: nolibm.sin(torch.ones(2).to_sparse()), "dense"),
        (lambda: nolibm.erf(torch.ones(2) * 1j), "real numbers"),
        (lambda: nolibm.sin(leaf(1.0), out=torch.ones(1).double()), "no_grad"),
        (lambda: nolibm.sin(torch.ones(2), out=torch.ones(2).half()), "cannot hold"),
        (lambda: nolibm.sin(torch.ones(2), out=np.ones(2)), "tensor too"),
        (lambda: nolibm.pow(torch.ones(2), torch.ones(3)), "cannot broadcast"),
        (lambda: nolibm.graph("sin", "f64")(leaf(1.0)).backward(), "no derivative"),
    ],
)
def test_wrong_calls(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_torch_compile_needs_no_preparation_and_no_graph_break():
    code = """
        import sys, torch, nolibm

        scaled = nolibm.fuse(lambda x, a: a * nolibm.cos(x))

        def model(x, function):
            return function(x * 2, 0.3) + nolibm.sin(x, atol=1e-3, domain=(-9, 9), ops=nolibm.OpSet.MINIMAL)

        compiled = torch.compile(model, fullgraph=True, backend=sys.argv[1])
        for function in (scaled, nolibm.fuse(lambda x, a: a - x)):
            x = torch.linspace(-9, 9, 50, requires_grad=True)
            ours, eager = compiled(x, function), model(x, function)
            assert torch.equal(ours, eager)
            assert torch.equal(*(torch.autograd.grad(y.sum(), x)[0] for y in (ours, eager)))
    """
    run_python(code, "inductor" if shutil.which("g++") else "aot_eager")
