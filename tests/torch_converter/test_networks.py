"""Whole networks, at other sizes than they were exported at."""

import pytest
import torch
from torch import nn
from torch.nn import functional

from tests.torch_converter.compare import assert_matches, convert, operators

pytestmark = pytest.mark.slow

IMAGE = ({0: "batch", 2: "height", 3: "width"},)


def block(inputs, outputs, stride=1, dilation=1):
    conv = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU())


class ResNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(block(3, 16, 2), nn.MaxPool2d(3, 2, 1))
        self.body = nn.Sequential(block(16, 32, 2), block(32, 32))
        self.skip = nn.Sequential(nn.AvgPool2d(2, ceil_mode=True), nn.Conv2d(16, 32, 1))
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(3), nn.Flatten(), nn.Linear(288, 10))

    def forward(self, x):
        x = self.stem(x)
        return self.head((self.body(x) + self.skip(x)).relu())


class SegNet(nn.Module):
    """Unpools by the encoder's indices, around pyramid pooling."""

    def __init__(self):
        super().__init__()
        self.encode, self.middle, self.decode = block(3, 8), block(32, 8, dilation=2), block(8, 5)

    def forward(self, x):
        x = self.encode(x)
        pooled, indices = functional.max_pool2d(x, 2, ceil_mode=True, return_indices=True)
        levels = [functional.adaptive_avg_pool2d(pooled, size) for size in (1, 3, 6)]
        levels = [functional.interpolate(y, pooled.shape[2:], mode="bilinear") for y in levels]
        context = self.middle(torch.cat([pooled, *levels], 1))
        return self.decode(functional.max_unpool2d(context, indices, 2))


class Restorer(nn.Module):
    """Attention at half size, one convolution under two norms, and two ways back up."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Sequential(nn.PixelUnshuffle(2), nn.Conv2d(12, 16, 1), nn.GroupNorm(4, 16))
        self.attend = nn.TransformerEncoderLayer(16, 4, 32, activation="gelu", batch_first=True)
        self.shared = nn.Conv2d(16, 16, 3, padding=1)
        self.norms = nn.ModuleList([nn.BatchNorm2d(16), nn.BatchNorm2d(16)])
        self.up = nn.Sequential(nn.ConvTranspose2d(16, 12, 2, 2, groups=2), nn.BatchNorm2d(12))
        self.shuffle = nn.PixelShuffle(2)

    def forward(self, x):
        x = self.embed(x)
        x = self.attend(x.flatten(2).transpose(1, 2)).transpose(1, 2).reshape(x.shape)
        for norm in self.norms:
            x = x + norm(self.shared(x))
        return self.shuffle(self.up(x))


def trained(network):
    torch.manual_seed(0)
    module = network()
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            for tensor in (layer.weight, layer.bias, layer.running_mean, layer.running_var):
                nn.init.uniform_(tensor, 0.5, 1.5)
    return module.eval()


@pytest.mark.parametrize(
    ("network", "sizes", "expected"),
    [
        (ResNet, [(64, 64), (75, 50), (33, 97)], "Conv"),
        (SegNet, [(32, 32), (27, 46), (9, 8)], "Resize"),
        (Restorer, [(16, 16), (10, 26)], "PixelUnshuffle"),
    ],
)
def test_image_networks(network, sizes, expected):
    module = trained(network)
    model = convert(module, torch.randn(2, 3, *sizes[0]), dynamic_shapes=IMAGE)
    assert expected in operators(model)
    for batch, size in enumerate(sizes, 1):
        assert_matches(model, module, torch.randn(batch, 3, *size), tolerance=1e-4)


class Keywords(nn.Module):
    """Dilated 1D pooling and a recurrent layer, then a vote over the frames."""

    def __init__(self):
        super().__init__()
        conv = nn.utils.parametrizations.weight_norm(nn.Conv1d(8, 16, 3))
        self.features = nn.Sequential(conv, nn.MaxPool1d(3, 2, dilation=4))
        self.recur, self.classify = nn.GRU(16, 12, batch_first=True), nn.Linear(12, 4)

    def forward(self, x):
        scores = self.classify(self.recur(self.features(x).transpose(1, 2))[0])
        return scores, scores.argmax(-1).mode().values


def test_a_recurrent_network():
    module = trained(Keywords)
    model = convert(module, torch.randn(2, 8, 40), dynamic_shapes=({0: "batch", 2: "frames"},))
    assert_matches(model, module, torch.randn(3, 8, 101), tolerance=1e-4)
    assert model.graph.output[0].type.tensor_type.shape.dim[1].dim_param
