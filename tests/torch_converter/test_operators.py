"""Mode and the shuffles, and that torch's exporter neither bypasses nor corrupts them."""

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn
from torch.nn import functional

from onnx_ops.converters import UnsupportedOpsError, from_onnx, torch_translation_table
from tests.torch_converter.compare import assert_matches, convert, operators, run

IMAGE = ({0: "batch", 2: "height", 3: "width"},)


class Vote(nn.Module):
    """Dilated pooling, a pixel shuffle, and a majority vote over groups of class scores."""

    def __init__(self):
        super().__init__()
        self.pool = nn.MaxPool2d(3, stride=2, padding=1, dilation=2, ceil_mode=True)
        self.shuffle = nn.PixelShuffle(2)

    def forward(self, x):
        scores = self.shuffle(self.pool(x))
        labels = scores.unflatten(1, (5, 3)).argmax(2)
        return scores, *torch.mode(labels, dim=1)


@pytest.mark.parametrize(("target", "opset"), [("cpu", None), ("cuda", 18), ("standard", 23)])
def test_pool_shuffle_and_mode_match_at_other_sizes(target, opset):
    torch.manual_seed(0)
    example = torch.randn(1, 60, 16, 16)
    model = convert(Vote(), example, dynamic_shapes=IMAGE, target=target, opset=opset)
    ours = {node.op_type for node in model.graph.node if node.domain == "onnx_ops"}
    assert ours == (set() if target == "standard" else {"Mode", "PixelShuffle"})
    assert {each.domain: each.version for each in model.opset_import}[""] == (opset or 21)
    for batch, height, width in [(1, 16, 16), (3, 23, 9), (2, 4, 41), (1, 3, 3)]:
        assert_matches(model, Vote(), torch.randn(batch, 60, height, width))


def test_every_spelling_reaches_our_operators():
    def spellings(x):
        return [
            *x.mode(),
            *torch.mode(x.int(), 0, True),
            torch.mode(x.double(), dim=-2, keepdim=True).values,
            torch.mode(x > 1, 1).indices,
            x[0, 0, 0, 0].mode().values,
            functional.pixel_shuffle(x.half(), 2),
            torch.pixel_shuffle(x[0].to(torch.uint8), upscale_factor=2),
            functional.pixel_unshuffle(x[None], 3),
            functional.pixel_unshuffle(x.contiguous(memory_format=torch.channels_last), 2),
        ]

    x = torch.randint(4, (3, 8, 6, 12), generator=torch.Generator().manual_seed(0)).float()
    model = convert(spellings, x)
    found = operators(model)
    assert [found.count(name) for name in ("Mode", "PixelShuffle", "PixelUnshuffle")] == [5, 2, 2]
    assert_matches(model, spellings, x)


def test_operators_in_branches_and_on_constants():
    table = torch.tensor([[3.0, 1, 3, 1], [2, 2, 5, 0]])

    def branches(x):
        chosen = torch.cond(x.sum() > 0, lambda x: x.mode().values, lambda x: x.amax(-1), (x,))
        return chosen + table.mode().values

    x = torch.tensor([[1.0, 1, 4], [2, 7, 7]])
    model = convert(branches, x)
    np.testing.assert_array_equal(run(model, x)[0], [2, 9])
    np.testing.assert_array_equal(run(model, -x)[0], [0, 0])


def test_a_refusal_names_the_operator():
    with pytest.raises(UnsupportedOpsError, match=r"aten\.mode\.default: .*bfloat16"):
        convert(lambda x: x.mode().values, torch.ones(3, dtype=torch.bfloat16))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_table_works_by_itself_and_from_onnx_finishes_the_model():
    torch.manual_seed(0)
    exported = torch.onnx.export(
        Vote().eval(),
        (torch.randn(2, 60, 16, 16),),
        dynamic_shapes=IMAGE,
        custom_translation_table=torch_translation_table(),
        verbose=False,
    ).model_proto
    assert {"Mode", "PixelShuffle"} <= set(operators(exported))
    x = torch.randn(1, 60, 11, 20)
    assert_matches(exported, Vote(), x)

    stock = onnxruntime.InferenceSession(from_onnx(exported).SerializeToString())
    for got, want in zip(stock.run(None, {"x": x.numpy()}), Vote()(x), strict=True):
        np.testing.assert_array_equal(got, want)


def test_simplifying_keeps_results():
    rows = torch.arange(3)

    def traps(x):
        return [
            x / (x + 1e-8),
            x * 1.000005,
            x.index_put((rows,), x, accumulate=True),
            x.clamp(0, 1).clamp(2, 3),
            x.clamp(-3, -1).relu(),
        ]

    x = torch.tensor([[0.0, 1], [2, -3], [4, 5]])
    assert_matches(convert(traps, x), traps, x)


@pytest.mark.parametrize("example", [8, 9])
def test_pooled_sizes_do_not_follow_the_example(example):
    def pooled(x):
        pools = [
            functional.max_pool1d(x, 3, 2, dilation=2),
            functional.max_pool1d(x, 2, 2, 1, ceil_mode=True),
            functional.max_pool2d(x, 2, 2, 1, ceil_mode=True),
            functional.avg_pool2d(x, 2, 3, ceil_mode=True),
        ]
        return [y + torch.arange(y.shape[-1]) for y in pools]

    model = convert(pooled, torch.randn(2, 4, example), dynamic_shapes=({2: "length"},))
    assert all(len(node.output) == 1 for node in model.graph.node)
    for length in range(5, 12):
        assert_matches(model, pooled, torch.randn(2, 4, length), tolerance=1e-6)
