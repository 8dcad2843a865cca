"""Operators that torch's exporter gets wrong or lacks, and types that onnxruntime lacks."""

import pytest
import torch
import torch.nn.functional as F

from onnx_ops.converters import UnsupportedOpsError
from tests.torch_converter.compare import Function, assert_matches, convert

SIZES = ({0: "batch", 2: "height", 3: "width"},)


def sample(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(0))


def arithmetic(x):
    whole = (x * 4).round()
    return [
        torch.log1p(x.abs() * 1e-9) * 1e9,
        torch.expm1(x * 1e-9) * 1e9,
        F.logsigmoid(x * 100),
        torch.logaddexp(x * 100, x),
        torch.logaddexp2(x * 100, x),
        torch.logcumsumexp(x * 100, 2),
        torch.atan2(whole.relu(), whole.flip(1)),
        torch.complex(x, whole.relu()).angle(),
        torch.signbit(x * 0),
        torch.log10(10 ** whole.abs().clamp(max=9)).floor(),
        torch.log2(whole.long().abs() + 1),
        whole // 0.1,
        whole % 0.1,
        whole.int() % x.shape[2],
        whole // x.shape[2],
        whole.long() % -0.7,
        *(whole.div(0.1, rounding_mode=mode) for mode in ("floor", "trunc", None)),
        *(whole.long().div(-3, rounding_mode=mode) for mode in ("floor", "trunc", None)),
        whole.long() // -3,
        whole.long() // 0.7,
        x.cumprod(-1),
        whole.int().cumprod(1),
        x.sqrt().amax((1, -1)),
        x.sqrt().amin(),
        (x > 1).amax(1, keepdim=True),
        *whole.sort(dim=2, descending=True, stable=True),
    ]


def scatters(x):
    index = (x.abs() * 9).long() % 3
    return [
        x.scatter(1, index[:1, :1, :2], x * 2),
        F.cross_entropy(x, index[:, 0], ignore_index=1),
        *(
            x.scatter_reduce(1, index, x * 2, kind, include_self=own)
            for kind in ("mean", "sum", "prod", "amax")
            for own in (True, False)
        ),
    ]


def antialiased(x):
    return [
        F.interpolate(x, mode=mode, antialias=True, **options)
        for mode in ("bilinear", "bicubic")
        for options in (
            {"size": (4, 13)},
            {"scale_factor": (0.6, 2.1)},
            {"size": (4, 5), "align_corners": True},
        )
    ]


def attention(x):
    attend, keys = F.scaled_dot_product_attention, x[:, :2, 1:]
    # Some queries have no key left.
    allowed = x[:, :1, :, :1] + x[:, :1, None, :, 1] > 1
    return [
        attend(x, x, x, allowed),
        attend(x, x, x, torch.where(allowed, 0.5, -torch.inf), scale=0.2),
        attend(x, keys, keys, is_causal=True, enable_gqa=True),
        attend(x[:, 0], x[:, 1], x[:, 2]),
    ]


def types_without_kernels(x):
    small = (x * 9).short()
    return [
        F.relu(small.long()),
        small.clamp(0, 5).argmax(1),
        small.sum(1, dtype=torch.int16),
        small.char().tril(),
        torch.where(x > 0, x > 1, x < -1),
        F.leaky_relu(x.double(), 0.25).tan(),
        (x.bfloat16() * 3 + 1).relu().float(),
    ]


@pytest.mark.parametrize(
    "function", [arithmetic, scatters, antialiased, attention, types_without_kernels]
)
def test_matches_torch(function):
    model = convert(function, sample(2, 4, 7, 9), dynamic_shapes=SIZES)
    for shape in ((2, 4, 7, 9), (3, 4, 12, 10)):
        assert_matches(model, Function(function), sample(*shape), tolerance=2e-5)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: F.gelu(x.double()), "no (Erf|Gelu) for float64"),
        (lambda x: F.scaled_dot_product_attention(x, x, x, dropout_p=0.1), "dropout_p=0.1"),
        (lambda x: F.cross_entropy(x, x.argmax(1), label_smoothing=0.1), "label_smoothing=0.1"),
    ],
)
def test_refusals(function, message):
    with pytest.raises(UnsupportedOpsError, match=message):
        convert(function, sample(2, 4, 3, 3))
