"""Save one small network with the installed Paddle, beside its input and Paddle's output.

Run from the repository root: python -m tests.paddle_converter.saved.make
"""

from pathlib import Path

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

from tests.paddle_converter.compare import floats, run_paddle, save, seeded


class Network(nn.Layer):
    """It holds the ops whose saved attributes differ between versions."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2D(3, 4, 3),
            nn.BatchNorm2D(4),
            nn.LeakyReLU(0.3),
            nn.Pad2D(1, value=0.25),
            nn.GroupNorm(2, 4, epsilon=0.01),
            nn.Softplus(2, 3),
            nn.Dropout(0.25, mode="downscale_in_infer"),
        )
        self.linear = nn.Linear(4, 2)

    def forward(self, x):
        y = F.interpolate(self.layers(x), scale_factor=0.7, mode="bilinear")
        return self.linear(y.transpose([0, 2, 3, 1])).reshape([x.shape[0], -1])


if __name__ == "__main__":
    folder = Path(__file__).with_name(f"paddle-{paddle.__version__}")
    network, x = seeded(Network()), floats(2, 3, 10, 6)
    save(network, [x], folder, dynamic=[0, 2, 3])
    np.savez(folder / "expected.npz", x=x, y=run_paddle(network, [x])[0])
