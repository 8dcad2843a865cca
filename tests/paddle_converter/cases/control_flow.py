import numpy as np
import paddle
from paddle import nn

from tests.paddle_converter.compare import Case, floats, seeded


class Branching(nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        if x.sum() > 0:
            y = self.linear(x)
            if x.max() > 100:
                y = y[:1]
        else:
            y = x
        return y * 2


class Looping(nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        total, rows = paddle.zeros([4]), x[:1]
        for i in range(paddle.shape(x)[0]):
            if x[i].sum() > 0:
                total = total + self.linear(x[i])
            rows = paddle.concat([rows, total[None]])
        return total, rows


class Halving(nn.Layer):
    def forward(self, x):
        x = x.clone()
        while x.abs().max() > 1:
            x[0] = x[0] - 0.25
            x = x / 2
        return x


X = floats(3, 4)
OTHERS = [(np.abs(X),), (-np.abs(X) / 4,), (floats(5, 4, low=90, high=110),)]

CASES = [
    Case("if", seeded(Branching()), X, dynamic=[0], others=OTHERS),
    Case("while", seeded(Looping()), X, dynamic=[0], others=OTHERS),
    Case("while", Halving(), X, dynamic=[0], others=OTHERS),
]
