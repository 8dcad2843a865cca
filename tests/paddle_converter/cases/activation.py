import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import _C_ops, nn

from tests.paddle_converter.compare import Case, floats, seeded

X = np.concatenate([floats(2, 4, 3, 5, low=-7, high=7), floats(1, 4, 3, 5, low=-30, high=30)])
PLAIN = "relu relu6 sigmoid silu swish softsign hardswish hardsigmoid gelu mish softmax log_softmax"

CASES = [
    *(Case(name, getattr(F, name), X) for name in PLAIN.split()),
    Case("leaky_relu", lambda x: F.leaky_relu(x, 0.3), X),
    Case("elu", lambda x: F.elu(x, 0.7), X),
    Case("celu", lambda x: F.celu(x, 0.7), X),
    Case("selu", lambda x: F.selu(x, 1.2, 0.4), X),
    Case("hardsigmoid", lambda x: F.hardsigmoid(x, 0.2, 0.4), X),
    Case("hardtanh", lambda x: F.hardtanh(x, -0.5, 2), X),
    Case("gelu", lambda x: F.gelu(x, True), X),
    Case("gelu", lambda x: (F.gelu(x), F.gelu(x, True)), X, opset=18),
    Case("softplus", lambda x: (F.softplus(x), F.softplus(x, 2, 3)), X),
    Case("logsigmoid", F.log_sigmoid, X),
    Case("tanh_shrink", F.tanhshrink, X),
    Case("stanh", paddle.stanh, X),
    Case("hardshrink", lambda x: F.hardshrink(x, 2), X),
    Case("softshrink", lambda x: F.softshrink(x, 2), X),
    Case("thresholded_relu", lambda x: F.thresholded_relu(x, 2, -1), X),
    Case("softmax", lambda x: (F.softmax(x, 1), F.softmax(x.sum())), X),
    Case(
        "swiglu",
        lambda x: (_C_ops.swiglu(x, x + 1), _C_ops.swiglu(x, None)),
        floats(3, 6),
        dynamic=[0],
    ),
    Case("prelu", seeded(nn.PReLU()), X),
    Case("prelu", seeded(nn.PReLU(4)), X, dynamic=[0, 2, 3]),
    Case("prelu", seeded(nn.PReLU(5, data_format="NHWC")), X, dynamic=[0, 1, 2]),
    Case(
        "prelu",
        lambda x, a: _C_ops.prelu(x, a, "NCHW", "element"),
        X,
        floats(1, 4, 3, 5),
        dynamic=[[0], []],
    ),
    Case("rrelu", nn.RReLU(0.1, 0.3), X),
    Case("maxout", lambda x: (F.maxout(x, 2), F.maxout(x, 5, 3)), X, dynamic=[0, 2]),
    Case("dropout", nn.Dropout(0.3), X),
    Case("dropout", nn.Dropout(0.3, mode="downscale_in_infer"), X),
]
