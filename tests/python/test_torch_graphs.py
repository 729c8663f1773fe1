"""The gradients of the calls for graphs, and those calls under PyTorch's compiler and autocast."""

import pytest
import twinfold

from .conftest import need_gpu

torch = pytest.importorskip("torch")

OFFSETS, INDICES, TARGETS = [0, 2, 2, 7], [4, 0, 4, 6, 1, 0, 3], [2, 0, 2, 3, 2, 0, 2]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


def calls(offsets, indices, targets, size, check=True):
    """Each takes the values, and weights with one axis less or one for each item."""
    segments, found = twinfold.torch, {}
    options = {"if_empty": 0, "check": check}
    for op in ["sum", "mean", "min", "max", "logsumexp"]:
        found[op] = lambda x, _, op=op: segments.segmented_reduce(x, offsets, op, **options)
        found[f"gathered {op}"] = lambda x, _, op=op: segments.segmented_reduce(
            x, offsets, op, indices=indices, **options
        )
        if op != "logsumexp":
            found[f"scattered {op}"] = lambda x, _, op=op: segments.scatter_reduce(
                x, targets, size, op, **options
            )
    return found | {
        "weighted": lambda x, w: segments.segmented_sum(x, offsets, weights=w, check=check),
        "weighted gather": lambda x, w: segments.segmented_mean(
            x, offsets, indices=indices, weights=w, **options
        ),
        "softmax": lambda x, _: segments.segmented_softmax(x, offsets, check=check),
        "gather": lambda x, _: segments.gather(x, indices, check=check),
    }


def small_calls(device, check=True):
    given = [torch.tensor(each, device=device) for each in (OFFSETS, INDICES, TARGETS)]
    return calls(*given, 4, check)


def leaves(device, shape, dtype=torch.float64):
    torch.manual_seed(1)
    shapes = [shape, shape[:-1] or shape]
    return [torch.randn(each).to(device, dtype).requires_grad_() for each in shapes]


def results_and_gradients(call, values, weights):
    result = call(values, weights)
    outer = (torch.arange(result.numel(), device=result.device) % 7 - 3).view_as(result).to(result)
    return result, *torch.autograd.grad(result, [values, weights], outer, materialize_grads=True)


def everything(found):
    return lambda *inputs: torch.cat([call(*inputs).flatten() for call in found.values()])


@pytest.mark.parametrize("shape", [(7,), (7, 2), (7, 2, 3)])
@pytest.mark.parametrize("name", calls(None, None, None, 0))
def test_gradients_match_finite_differences(device, name, shape):
    call = small_calls(device)[name]
    has_forward_mode = name.endswith(("sum", "mean", "softmax")) or name == "gather"
    inputs = leaves(device, shape)
    assert torch.autograd.gradcheck(call, inputs, check_forward_ad=has_forward_mode)
    assert torch.autograd.gradgradcheck(call, inputs, fast_mode=True)


@pytest.mark.parametrize("columns", [1, 5, 8, 20, 32, 33, 100])
def test_the_gradient_by_weights_of_every_width(device, columns):
    values, weights = leaves(device, (7, 2, columns))
    *_, found = results_and_gradients(small_calls(device)["weighted"], values, weights)
    ids = torch.tensor([0, 0, 2, 2, 2, 2, 2], device=device)

    def plain(x, w):
        return x.new_zeros(3, 2, columns).index_add(0, ids, x * w[..., None])

    torch.testing.assert_close(found, results_and_gradients(plain, values, weights)[2])


def test_the_first_of_equals_takes_the_gradient(device):
    values = torch.tensor([1.0, 5, 5, 2], device=device, requires_grad=True)
    for most in [
        twinfold.torch.segmented_max(values, [0, 4]),
        twinfold.torch.segmented_max(values, [0, 3], indices=[3, 1, 2]),
        twinfold.torch.scatter_reduce(values, [0, 0, 0, 0], 1, "max"),
    ]:
        assert torch.autograd.grad(most, values)[0].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("name", calls(None, None, None, 0))
def test_a_graph_without_edges(device, name):
    none = torch.zeros(0, dtype=torch.int64, device=device)
    call = calls(none.new_zeros(3), none, none, 2)[name]
    result, by_values, _ = results_and_gradients(call, *leaves(device, (0, 2)))
    assert not result.any()
    assert by_values.shape == (0, 2)


def test_a_gradient_penalty_through_abs(device):
    """The second backward of abs hands on one of autograd's zero tensors, which have no memory."""

    def penalty_gradient(total):
        values = torch.tensor([1.0, -3, 2], device=device, requires_grad=True)
        loss = total(values).abs().sum() + (values**3).sum()
        (slope,) = torch.autograd.grad(loss, values, create_graph=True)
        return torch.autograd.grad((slope**2).sum(), values)[0].tolist()

    expected = penalty_gradient(lambda x: torch.stack([x[:2].sum(), x[2]]))
    assert penalty_gradient(lambda x: twinfold.torch.segmented_sum(x, [0, 2, 3])) == expected
    assert penalty_gradient(lambda x: twinfold.torch.scatter_reduce(x, [0, 0, 1], 2)) == expected
    zeros = torch._efficientzerotensor(2, device=device)
    assert twinfold.repeat(zeros, [1, 2]).tolist() == [0, 0, 0]


def test_torch_func_takes_gradients():
    gradient = torch.func.grad(lambda x: twinfold.torch.repeat(x, [2, 3]).sum())(torch.ones(2))
    assert gradient.tolist() == [2, 3]


def test_forward_mode_keeps_its_tangents_under_the_compiler():
    def tangent(x):
        return torch.func.jvp(lambda u: u + twinfold.torch.gather(u, ids), (x,), (x,))[1]

    ids, x = torch.tensor([0, 0, 1]), torch.tensor([1.0, 2, 4])
    torch.compiler.reset()
    assert torch.compile(tangent, backend="aot_eager")(x).tolist() == [2, 3, 6]


def test_a_hessian_vector_product_of_a_softmax():
    def product(softmax):
        return torch.func.jvp(torch.func.grad(lambda u: softmax(u) ** 2 @ u), (x,), (x.cos(),))[1]

    x = torch.tensor([1, 2, 0.5, -1, 3], dtype=torch.float64)
    torch.testing.assert_close(
        product(lambda u: twinfold.torch.segmented_softmax(u, torch.tensor([0, 2, 5]))),
        product(lambda u: torch.cat([u[:2].softmax(0), u[2:].softmax(0)])),
    )


def test_places_have_no_tangent():
    def best(x):
        return x[twinfold.torch.segmented_reduce(x, torch.tensor([0, 3]), "argmax")]

    x = torch.tensor([1.0, 5, 2])
    assert torch.func.jvp(best, (x,), (2 * x,))[1].tolist() == [10]


def test_edges_that_a_mask_picks_compile_into_one_graph():
    def kept_sums(x, ids):
        return twinfold.torch.scatter_reduce(x[x != 2], ids[x != 2], 3)

    torch.compiler.reset()
    compiled = torch.compile(kept_sums, fullgraph=True, backend="aot_eager")
    assert compiled(torch.tensor([1.0, 2, 3, 4]), torch.tensor([0, 0, 2, 2])).tolist() == [1, 0, 7]


@pytest.mark.parametrize("form", [list, torch.tensor])
def test_a_mask_is_not_taken_for_ids(form):
    x, mask = torch.ones(3), form([True, False, True])
    with pytest.raises(TypeError, match="where the mask is true"):
        twinfold.torch.gather(x, mask)
    with pytest.raises(TypeError, match="where the mask is true"):
        twinfold.torch.segmented_sum(x, [0, 3], indices=mask)


@pytest.mark.parametrize("form", [list, torch.tensor])
@pytest.mark.parametrize("call", ["plain", "differentiable"])
@pytest.mark.parametrize(
    ("kind", "weights", "dtype", "expected"),
    [
        ("int64", [0.5, 0.25], "float32", 0.75),
        ("bool", [3, 4], None, 7),
        ("int32", [3 * 10**9, 1], "int64", 3 * 10**9 + 1),
        ("float16", [1e5, 1], "float32", 100_001),
    ],
)
def test_weights_are_not_narrowed(form, call, kind, weights, dtype, expected):
    reduce = (twinfold if call == "plain" else twinfold.torch).segmented_reduce
    ones = torch.ones(2, dtype=getattr(torch, kind))
    assert reduce(ones, [0, 2], weights=form(weights), dtype=dtype).tolist() == [expected]


@pytest.mark.parametrize("indices", [None, [1, 0]])
@pytest.mark.parametrize("kind", [torch.float16, torch.float32])
def test_a_wide_dtype_keeps_the_gradients_in_range(device, indices, kind):
    values = torch.full((2,), 0.25, dtype=torch.float16, device=device, requires_grad=True)
    weights = torch.full((2,), 0.125, dtype=kind, device=device, requires_grad=True)
    options = {"indices": indices, "weights": weights, "dtype": torch.float32}
    (2**17 * twinfold.torch.segmented_sum(values, [0, 2], **options)).backward()
    assert (values.grad.tolist(), weights.grad.tolist()) == ([2**14] * 2, [2**15] * 2)


def test_weights_of_whole_values_have_a_gradient():
    weights = torch.ones(2, requires_grad=True)
    values = torch.tensor([3, 4])
    twinfold.torch.segmented_sum(values, [0, 2], weights=weights, dtype=torch.float32).backward()
    assert weights.grad.tolist() == [3, 4]


@pytest.mark.parametrize("dynamic", [False, True])
def test_all_calls_compile_into_one_graph(device, dynamic):
    def sorted_and_repeated(x, _):
        order, offsets = twinfold.torch.sort_by_segment(targets, 4)
        sums = twinfold.torch.segmented_sum(x, offsets, indices=order)
        return twinfold.torch.repeat(sums, [2, 0, 1, 1], output_size=4)

    targets = torch.tensor(TARGETS, device=device)
    call = everything(small_calls(device) | {"sorted": sorted_and_repeated})
    backend = "inductor" if device == "cuda" and not dynamic else "aot_eager"
    torch.compiler.reset()
    compiled = torch.compile(call, fullgraph=True, dynamic=dynamic, backend=backend)
    inputs = leaves(device, (7, 2, 3))
    torch.testing.assert_close(
        results_and_gradients(compiled, *inputs), results_and_gradients(call, *inputs)
    )


def test_autocast_mixes_types(device):
    values, scores = leaves(device, (7, 2, 3), torch.float32)
    layer = torch.nn.Linear(3, 3, device=device)

    def attend(x, w):
        shares = twinfold.torch.segmented_softmax(w.to(layer(x).dtype), OFFSETS)
        assert shares.dtype == torch.float32
        return twinfold.torch.segmented_sum(layer(x), OFFSETS, indices=INDICES, weights=shares)

    with torch.autocast(device, torch.bfloat16):
        found = results_and_gradients(attend, values, scores)
    assert found[0].dtype == torch.bfloat16
    expected = results_and_gradients(attend, values, scores)
    torch.testing.assert_close(found, expected, atol=0.05, rtol=0.05, check_dtype=False)


def test_all_calls_fit_in_a_cuda_graph(gpu):
    given = [torch.tensor(each, device="cuda") for each in (OFFSETS, INDICES, TARGETS)]
    call, inputs = everything(calls(*given, 4, check=False)), leaves("cuda", (7, 2, 3))
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        results_and_gradients(call, *inputs)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        found = results_and_gradients(call, *inputs)
    given[0][1], given[1][0], given[2][0] = 1, 2, 1
    graph.replay()
    torch.testing.assert_close(found, results_and_gradients(call, *inputs), atol=0, rtol=0)


def test_a_scatter_with_much_scratch_fits_in_a_graph_and_outlasts_a_release(gpu):
    index = torch.randint(1 << 20, (1 << 24,), device="cuda")
    values = torch.randint(9, index.shape, device="cuda").float()

    def scatter():
        return twinfold.torch.scatter_reduce(values, index, 1 << 20, check=False)

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        scatter()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        found = scatter()
    twinfold.release_memory()
    values += 1
    graph.replay()
    expected = torch.zeros_like(found).index_add_(0, index, values)
    assert torch.equal(found, expected)
    assert torch.equal(scatter(), expected)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("shape", [(100_000,), (9000, 3, 5), (9000, 2, 40)])
def test_gradients_have_the_same_bits_on_both_devices(gpu, dtype, shape):
    torch.manual_seed(3)
    indices, targets = (shape[0] * torch.rand(2, shape[0]) ** 8).long()
    offsets = twinfold.sort_by_segment(targets, shape[0])[1]
    on_cpu = calls(offsets, indices, targets, shape[0])
    for name, call in calls(offsets.cuda(), indices.cuda(), targets.cuda(), shape[0]).items():
        found = results_and_gradients(call, *leaves("cuda", shape, getattr(torch, dtype)))
        expected = results_and_gradients(on_cpu[name], *leaves("cpu", shape, getattr(torch, dtype)))
        assert [torch.equal(a.cpu(), b) for a, b in zip(found, expected)] == [True] * 3, name
