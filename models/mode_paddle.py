"""Saves a Paddle model that merges label maps by majority vote: `python -m models.mode_paddle`.

Input: `labels`, int64 [voters, height, width]. Output: int64 [height, width].
"""

from pathlib import Path
from typing import Any

import paddle
from paddle.static import InputSpec

from onnx_ops.converters.paddle import save_layer


class MajorityVote(paddle.nn.Layer):
    def forward(self, labels: Any) -> Any:
        votes, _ = paddle.mode(labels, axis=0)
        return votes


def save(folder: Path) -> Path:
    return save_layer(MajorityVote(), [InputSpec([None, None, None], "int64")], folder)


if __name__ == "__main__":
    print(save(Path(__file__).with_name("saved") / "majority_vote"))
