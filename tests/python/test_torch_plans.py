"""Profiles, and plans as PyTorch's stages. `make test-pytorch` runs these, and trains on ranks."""

import copy

import pytest
import twinfold

from .conftest import need_gpu

torch = pytest.importorskip("torch")
nn = torch.nn

ROWS, WIDTH = 16, 32
FLOATS = 4 * ROWS * WIDTH  # The bytes of an input.


class Counted(nn.Sequential):
    calls = 0

    def __init__(self):
        super().__init__(nn.Linear(WIDTH, WIDTH), nn.Dropout(0.5), nn.Linear(WIDTH, WIDTH))

    def forward(self, x):
        self.calls += 1
        return super().forward(x)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        need_gpu()
    return request.param


@pytest.fixture
def one_rank(tmp_path):
    torch.distributed.init_process_group("gloo", (tmp_path / "meet").as_uri(), rank=0, world_size=1)
    yield
    torch.distributed.destroy_process_group()


def plan_for(count, ranks=1, **options):
    row = {"count": count, "forward": 1, "backward_input": 1, "backward_weight": 1, "activation": 9}
    return twinfold.plan(ranks, 2, layers=[row], effort=0, **options)


def test_a_profile_counts_what_autograd_saves(device):
    def block():
        return nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))

    layers = [nn.Embedding(128, WIDTH), block(), block(), nn.Tanh().requires_grad_(False)]
    embedding, blocks, last = twinfold.torch.profile(layers, torch.arange(ROWS, device=device))
    assert (embedding["name"], embedding["count"], blocks["count"]) == ("Embedding", 1, 2)
    assert embedding["weights"] == 4 * 128 * WIDTH * 4  # With the gradient and Adam's two.
    assert last["weights"] == 0
    # Its input, and those of the GELU and of the second product.
    assert blocks["activation"] == 9 * FLOATS
    assert blocks["input"] == FLOATS + (torch.get_rng_state().nbytes if device == "cpu" else 0)
    assert blocks["kept"] >= 10 * FLOATS  # The inputs of both products, and their gradients.
    assert blocks["workspace"] >= 4 * FLOATS
    assert min(blocks["forward"], blocks["backward_input"], blocks["backward_weight"]) > 0


def test_a_profile_counts_the_loss_and_leaves_the_model_alone():
    layers = [nn.Linear(WIDTH, WIDTH), nn.BatchNorm1d(WIDTH), nn.Dropout(), nn.Linear(WIDTH, WIDTH)]
    example, labels = torch.ones(ROWS, WIDTH), torch.zeros(ROWS, dtype=torch.long)
    random_state = torch.get_rng_state()
    *_, head = twinfold.torch.profile(
        layers, example, loss_fn=nn.functional.cross_entropy, target=labels, backward="fused"
    )
    # Its input, the logits and their log-softmax, and the loss's two scalars.
    assert head["activation"] == head["kept"] == 3 * FLOATS + 8
    assert head["backward_weight"] == 0
    assert (layers[0].weight.grad, layers[1].num_batches_tracked) == (None, 0)
    assert torch.equal(torch.get_rng_state(), random_state)


def test_layers_that_differ_only_in_a_setting_get_their_own_rows():
    layers = [nn.Linear(WIDTH, WIDTH) for _ in range(4)]
    layers[3].window = 5
    rows = twinfold.torch.profile(layers, torch.ones(ROWS, WIDTH), repeats=1)
    assert [row["count"] for row in rows] == [1, 2, 1]  # The first has no input gradient.


@pytest.mark.parametrize(
    ("layers", "options", "said"),
    [
        ([], {}, "list of modules"),
        ([nn.LSTM(WIDTH, WIDTH)], {}, r"layers\[0\], a LSTM, returns"),
        ([nn.ReLU()], {"repeats": 0}, "repeats"),
        ([nn.ReLU()], {"backward": "both"}, "split, fused"),
        ([nn.ReLU()], {"optimizer_states": -1}, "optimizer_states"),
    ],
)
def test_wrong_profiles(layers, options, said):
    with pytest.raises(twinfold.UsageError, match=said):
        twinfold.torch.profile(layers, torch.ones(ROWS, WIDTH), **options)


@pytest.mark.parametrize("autocasts", [False, True])
def test_a_recomputed_stage_draws_the_same_random_numbers(device, autocasts):
    layers = [Counted().to(device) for _ in range(2)]
    whole = nn.Sequential(*copy.deepcopy(layers))
    stage = plan_for(2, cut=[2], recompute="all").torch_modules(layers, 0)[0]
    draws = []
    for module in (whole, stage):
        torch.manual_seed(1)
        with torch.autocast(device, torch.bfloat16, autocasts):
            loss = module(torch.ones(ROWS, WIDTH, device=device)).square().sum()
        loss.backward()
        draws.append(torch.rand(1, device=device))
    for name, parameter in stage.named_parameters():
        assert torch.equal(parameter.grad, whole.get_parameter(name).grad)
    assert draws[0] == draws[1]


@pytest.mark.skipif(torch.__version__ < "2.12", reason="a rank sends to itself, which gloo refuses")
@pytest.mark.parametrize("backward", ["split", "fused"])
def test_a_step_recomputes_each_layer_once(one_rank, backward):
    layers = [Counted().double().eval() for _ in range(3)]
    whole = nn.Sequential(*copy.deepcopy(layers))
    plan = plan_for(3, cut=[1, 1, 1], recompute=[False, True, False], backward=backward)
    schedule = plan.torch_schedule(plan.torch_stages(layers, "cpu"), nn.functional.mse_loss)
    # With three dimensions, a linear layer returns a view.
    inputs, targets = torch.randn(2, 4, ROWS, WIDTH, dtype=torch.float64)
    for _ in range(2):  # The first step also runs the layers to find their shapes.
        for layer in layers:
            layer.calls = 0
            layer.zero_grad()
        schedule.step(inputs, target=targets)
    assert [layer.calls for layer in layers] == [2, 4, 2]
    nn.functional.mse_loss(whole(inputs), targets).backward()
    for ours, expected in zip(nn.Sequential(*layers).parameters(), whole.parameters()):
        torch.testing.assert_close(ours.grad, expected.grad, rtol=1e-12, atol=1e-15)


def test_a_layer_that_changes_its_input_cannot_be_recomputed():
    layers = [nn.Linear(WIDTH, WIDTH), nn.LeakyReLU(inplace=True)]
    stage = plan_for(2, cut=[2], recompute="all").torch_modules(layers, 0)[0]
    with pytest.raises(twinfold.UsageError, match="LeakyReLU .* changed in place"):
        stage(torch.ones(ROWS, WIDTH)).sum().backward()


def test_stages_that_do_not_match_the_plan_are_refused(one_rank):
    layers = [Counted() for _ in range(2)]
    plan = plan_for(2, cut=[1, 1])
    wrong_calls = {
        "for 2 layers, not 1": lambda: plan.torch_stages(layers[:1], "cpu"),
        "share a parameter, as 0.0.weight": lambda: plan.torch_stages(layers[:1] * 2, "cpu"),
        "for 2 ranks": lambda: plan_for(2, ranks=2).torch_stages(layers, "cpu"),
        "no layers": lambda: twinfold.plan(1, 1).torch_stages(layers, "cpu"),
        r"gives it \[0, 1\]": lambda: plan.torch_schedule(
            plan.torch_stages(layers, "cpu")[:1], sum
        ),
    }
    for said, call in wrong_calls.items():
        with pytest.raises(twinfold.UsageError, match=said):
            call()
