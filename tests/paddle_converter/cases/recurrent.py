import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

from tests.paddle_converter.compare import Case, floats


class Recurrent(nn.Layer):
    def __init__(self, kind, **options):
        super().__init__()
        paddle.seed(0)
        self.rnn = kind(5, 6, **options)

    def forward(self, x):
        return self.rnn(x)


class Padded(Recurrent):
    def forward(self, x, state, lengths):
        states = (state, state * 2) if isinstance(self.rnn, nn.LSTM) else state
        return self.rnn(x, states, lengths)


DEEP = {"num_layers": 2, "direction": "bidirect", "dropout": 0.5}

CASES = [
    *(
        Case("rnn", layer, floats(3, 7, 5), dynamic=[0, 1], others=[(floats(1, 12, 5),)])
        for layer in (
            Recurrent(nn.LSTM, **DEEP),
            Recurrent(nn.GRU, time_major=True),
            Recurrent(nn.SimpleRNN, activation="relu", num_layers=3),
        )
    ),
    *(
        Case(
            "rnn",
            Padded(kind, **DEEP),
            floats(3, 7, 5),
            floats(4, 3, 6),
            np.array([4, 7, 1]),
            dynamic=[[0, 1], [1], [0]],
            others=[(floats(2, 3, 5), floats(4, 2, 6), np.array([0, 2]))],
        )
        for kind in (nn.LSTM, nn.GRU, nn.SimpleRNN)
    ),
    Case(
        "sequence_mask",
        lambda x: [F.sequence_mask(x), F.sequence_mask(x, 4, "float32")],
        np.array([[3, 0], [6, 1]]),
        others=[(np.array([[2]]),)],
    ),
    Case("sequence_mask", F.sequence_mask, np.int32([3, 1]), np.int32([5]), dynamic=[[0], []]),
]
