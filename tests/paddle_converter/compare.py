"""Save a Paddle function or layer, convert it, and compare the result with Paddle."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import paddle

import onnx_ops
from onnx_ops.converters import from_paddle
from onnx_ops.converters.paddle.program import read_program


def floats(*shape, low=-2.0, high=2.0, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(low, high, shape).astype(dtype)


def ints(*shape, low=-5, high=6, dtype=np.int64, seed=0):
    return np.random.default_rng([seed, *shape]).integers(low, high, shape).astype(dtype)


def bools(*shape, seed=0):
    return floats(*shape, seed=seed) > 0


def shape_of(x):
    """`x.shape` as a layer's `forward` sees it while it is saved: a dynamic size is a tensor."""
    return paddle.jit.dy2static.Shape(x)


class _Function(paddle.nn.Layer):
    def __init__(self, function):
        super().__init__()
        # Tracing takes a fraction of the time that rewriting the function's source would.
        self.function = paddle.jit.not_to_static(lambda inputs: function(*inputs))

    def forward(self, inputs):
        return self.function(inputs)


def save(function, inputs, folder, dynamic=()):
    """Save a function or layer for inputs like these arrays, and return the `.json` file.

    `dynamic` lists the axes that may vary: for every input, or as one list for each input.
    """
    layer = function if isinstance(function, paddle.nn.Layer) else _Function(function)
    layer.eval()
    each = dynamic if dynamic and not isinstance(dynamic[0], int) else [dynamic] * len(inputs)
    specs = [
        paddle.static.InputSpec(
            [None if axis in axes else size for axis, size in enumerate(x.shape)],
            str(x.dtype),
            f"x{position}",
        )
        for position, (x, axes) in enumerate(zip(inputs, each, strict=True))
    ]
    specs = specs if layer is function else [specs]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "no variable in your model")
        paddle.jit.save(layer, str(Path(folder) / "model"), input_spec=specs)
    return Path(folder) / "model.json"


def run_paddle(function, inputs):
    with paddle.no_grad():
        outputs = function(*map(paddle.to_tensor, inputs))
    return [x.numpy() for x in paddle.utils.flatten(outputs)]


def run_onnx(model, inputs):
    session = onnx_ops.InferenceSession(model)
    return session.run(None, {x.name: inputs[int(x.name[1:])] for x in session.get_inputs()})


def assert_same(actual, expected, tolerance=1e-5):
    for ours, theirs in zip(actual, expected, strict=True):
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)


def check(
    function,
    *inputs,
    dynamic=range(9),
    others=(),
    tolerance=1e-5,
    ops=(),
    edit=None,
    formula=None,
    **options,
):
    """Compare with Paddle, saved once with static shapes and once with the `dynamic` axes.

    `others` are further tuples of inputs, of other sizes, for the dynamic model. The saved models
    must hold `ops` between them. `edit` is a replacement to make in the saved text. `formula`
    stands in for running Paddle. `options` go to `from_paddle`. Returns the dynamic model.
    """
    if isinstance(function, paddle.nn.Layer):
        function.eval()
    samples = [
        (sample, formula(*sample) if formula else run_paddle(function, sample))
        for sample in (inputs, *others)
    ]
    saved_ops = set()
    for axes, runs in (((), samples[:1]), (dynamic, samples)):
        with tempfile.TemporaryDirectory() as folder:
            path = save(function, inputs, folder, axes)
            if edit:
                path.write_text(path.read_text().replace(*edit))
            saved_ops |= {operation.name for operation in read_program(path).walk()}
            model = from_paddle(path, **options)
        onnx.checker.check_model(model, full_check=True)
        for sample, expected in runs:
            assert_same(run_onnx(model, sample), expected, tolerance)
    assert set(ops) <= saved_ops | {name.removesuffix("_") for name in saved_ops}, saved_ops
    return model


class Case:
    """The arguments of one `check`, after the names of the ops that it covers."""

    def __init__(self, ops, function, *inputs, **options):
        self.ops, self.function, self.inputs, self.options = ops.split(), function, inputs, options

    def check(self, **options):
        return check(self.function, *self.inputs, ops=self.ops, **{**self.options, **options})


def seeded(layer):
    """Give every weight, bias and running statistic values that a mix-up would show."""
    rng = np.random.default_rng(0)
    for name, tensor in layer.state_dict().items():
        if tensor.ndim == 1:
            low, high = (
                (0.5, 1.5) if name.endswith(("weight", "scale", "_variance")) else (-0.2, 0.2)
            )
            values = rng.uniform(low, high, tensor.shape)
        else:
            # Paddle keeps a linear layer's inputs on axis 0, and a convolution's on the others.
            fan_in = tensor.shape[0] if tensor.ndim == 2 else np.prod(tensor.shape[1:])
            values = rng.standard_normal(tensor.shape, np.float32) / np.sqrt(fan_in)
        tensor.set_value(values.astype(np.float32))
    return layer
