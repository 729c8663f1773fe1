"""Gradients, and what else only PyTorch has. `make test-pytorch` installs it."""

import pytest
import twinfold

from .conftest import need_gpu

torch = pytest.importorskip("torch")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.mark.parametrize("row", [(), (2,)])
@pytest.mark.parametrize(
    ("name", "rows", "indices"), [("repeat", 3, [2, 0, 3]), ("segmented_sum", 5, [0, 2, 2, 5])]
)
def test_gradients_match_finite_differences(device, row, name, rows, indices):
    torch.manual_seed(1)
    values = torch.randn(rows, *row, dtype=torch.float64, device=device, requires_grad=True)
    for given in [indices, torch.tensor(indices, dtype=torch.int32, device=device)]:

        def call(values, given=given):
            return getattr(twinfold.torch, name)(values, given)

        assert torch.autograd.gradcheck(call, values, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(call, values)


def test_brain_floats(device):
    values = torch.ones(1000, dtype=torch.bfloat16, device=device, requires_grad=True)
    sums = twinfold.torch.segmented_sum(values, [0, 512, 1000])
    (sums * sums).sum().backward()
    assert sums.tolist() == [512, 488]
    assert values.grad.tolist() == [1024] * 512 + [976] * 488


def test_nothing_is_detached_silently():
    values = torch.ones(2, requires_grad=True)
    calls = [
        lambda values: twinfold.repeat(values, [1, 1]),
        lambda values: twinfold.segmented_reduce(values, [0, 2]),
        lambda values: twinfold.segmented_scan(values, [0, 2]),
        lambda values: twinfold.run_length_encode(values),
        lambda values: twinfold.repeat(torch.ones(2), [1, 1], out=values),
    ]
    for call in calls:
        with pytest.raises(twinfold.UsageError, match="(?s)needs a gradient.*twinfold.torch"):
            call(values)
        with torch.no_grad():
            call(values)
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(torch.ones(2), torch.ones(2))
        with pytest.raises(twinfold.UsageError, match="needs a gradient"):
            calls[0](dual)


def test_autograd_notices_an_output_that_it_had_saved():
    weights, saved = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weights * saved).sum()
    twinfold.repeat(torch.zeros(1), [2], out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_lazy_views_are_resolved():
    values = torch.tensor([1 + 2j]).conj()
    assert twinfold.repeat(values, [2]).tolist() == [1 - 2j] * 2
    assert twinfold.repeat(values.imag, [1]).tolist() == [-2]


def test_a_step_fits_in_a_cuda_graph(gpu):
    values = torch.ones(3, device="cuda", requires_grad=True)
    counts, offsets = torch.tensor([2, 0, 3], device="cuda"), torch.tensor([0, 1, 5], device="cuda")

    def step():
        items = twinfold.torch.repeat(values, counts, output_size=5, check=False)
        sums = twinfold.torch.segmented_sum(items, offsets, check=False)
        return torch.autograd.grad(sums.sum(), values)[0]

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        step()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        gradient = step()
    counts.copy_(torch.tensor([1, 4, 0]))
    graph.replay()
    assert gradient.tolist() == [1, 4, 0]
