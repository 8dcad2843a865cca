import numpy as np
import paddle

from tests.paddle_converter.compare import Case, floats


def round_trip(axis, rounding, only_observe=False):
    def function(x, scale):
        settings = {"quant_axis": axis, "bit_length": 8, "qmin": -128, "qmax": 127}
        settings |= {"round_type": rounding, "is_test": True, "only_observer": only_observe}

        state = paddle.zeros([])

        def call(name, x):
            if paddle.in_dynamic_mode():  # Only the older interface runs these eagerly.
                flat = [each for pair in settings.items() for each in pair]
                return getattr(paddle._legacy_C_ops, name)(x, scale, scale * 0, *flat)
            return getattr(paddle._C_ops, name)(
                x, scale, scale * 0, state, state, *settings.values()
            )[0]

        levels = call("quantize_linear", x)
        return levels, call("dequantize_linear", levels)

    return function


CASES = [
    Case("quantize_linear dequantize_linear", round_trip(*settings), x, np.float32(scale))
    for x, scale, *settings in [
        (floats(3, 4, 5), [1.5], -1, 0),
        (floats(3, 4, 5), [1.5, 0, 2], 0, 1),
        (floats(3, 4, 5), [0.5, 1, 2, 3], 1, 0),
        (np.arange(-9, 9, dtype=np.float32) / 2, [127], -1, 0),
        (np.arange(-9, 9, dtype=np.float32) / 2, [127], -1, 1),
        (floats(3), [1.5], -1, 0, True),
    ]
]
