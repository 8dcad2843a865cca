"""Shuffles written by hand, as torch's two exporters spell their shape arithmetic."""

import io

import onnx
import pytest
import torch

from onnx_ops.converters import from_onnx
from tests.onnx_converter.models import assert_same_results, operators


class ByHand(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(12, 18, 3, stride=2)

    def forward(self, x):
        n, c, h, w = x.shape
        x = x.view(n, c, h // 2, 2, w // 2, 2).permute(0, 1, 3, 5, 2, 4)
        x = self.conv(x.reshape(n, c * 4, h // 2, w // 2))
        n, c, h, w = x.shape
        x = x.view(n, c // 9, 3, 3, h, w).permute(0, 1, 4, 2, 5, 3)
        return x.reshape(n, -1, h * 3, w * 3)


def traced(opset):
    file = io.BytesIO()
    axes = {"x": {0: "n", 2: "h", 3: "w"}}
    example = (torch.zeros(2, 3, 16, 24),)
    options = {"input_names": ["x"], "dynamic_axes": axes, "opset_version": opset}
    torch.onnx.export(ByHand().eval(), example, file, dynamo=False, **options)
    return onnx.load_from_string(file.getvalue())


def exported():
    shapes = [dict.fromkeys((0, 2, 3), torch.export.Dim.DYNAMIC)]
    example = (torch.zeros(2, 3, 16, 24),)
    return torch.onnx.export(ByHand().eval(), example, dynamic_shapes=shapes).model_proto


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "export",
    [lambda: traced(9), lambda: traced(17), pytest.param(exported, marks=pytest.mark.slow)],
)
def test_both_shuffles_are_found(export):
    source = export()
    converted = from_onnx(source)
    assert operators(converted) == ["PixelUnshuffle", "Conv", "PixelShuffle"]
    assert_same_results(source, converted, {"x": torch.randn(3, 3, 18, 12).numpy()})
