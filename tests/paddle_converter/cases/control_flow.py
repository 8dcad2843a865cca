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


class Collecting(nn.Layer):
    def forward(self, x):
        rows = [x[0]]
        for i in range(paddle.shape(x)[0]):
            rows.append(x[i] * 2)
            if x[i].sum() > 0:
                rows.append(rows[i] + 1)
        rows[0] = -rows[-1]
        last = rows.pop()
        return paddle.stack(rows, 1), paddle.concat(rows), last


def with_array(x):
    array = paddle.tensor.array_write(x, paddle.zeros([1], "int64"))
    return paddle.tensor.array_read(array, paddle.zeros([1], "int64")) + 1


class Counting(nn.Layer):
    def forward(self, x):
        counts = paddle.zeros([4])
        for i in range(paddle.shape(x)[0]):
            if x[i, 0] > 0:
                counts[x[i].argmax()] += 1
        return counts


X = floats(3, 4)
OTHERS = [(np.abs(X),), (-np.abs(X) / 4,), (floats(5, 4, low=90, high=110),)]

CASES = [
    Case("if", seeded(Branching()), X, dynamic=[0], others=OTHERS),
    Case("while", seeded(Looping()), X, dynamic=[0], others=OTHERS),
    Case(
        "create_array array_write_ array_length slice_array_dense array_pop array_to_tensor",
        Collecting(),
        X,
        dynamic=[0],
        others=OTHERS,
    ),
    Case("array_read", with_array, X),
    Case("while", Counting(), X, dynamic=[0], others=OTHERS),
    Case("while", Halving(), X, dynamic=[0], others=OTHERS),
]
