import numpy as np
import paddle
from paddle import fft, signal

from tests.paddle_converter.compare import Case, floats


def real(*results):
    return [paddle.as_real(each) if each.is_complex() else each for each in results]


def arithmetic(x, y):
    a, b = paddle.as_complex(x), paddle.complex(y, y[:1] * 2)
    moved = paddle.concat([a, b]).T.unsqueeze(0)[:, 1:, ::2].reshape([-1]).flip(0)
    return real(a + b, a - b, a * b, a / b, a * y, a * 2.5, a.conj(), moved, a.abs(), a.angle())


def spectral_layer(x, weight):
    modes, weight = fft.rfft(x)[..., :2], paddle.as_complex(weight)
    mixed, padded = paddle.einsum("bik,iok->bok", modes, weight), fft.rfft(x * 0)
    if paddle.in_dynamic_mode():
        padded[..., :2] = mixed
    else:
        padded = paddle.static.setitem(padded, np.s_[..., :2], mixed)
    filled = paddle.full([2], 1 - 2j, "complex64")
    return real(
        fft.irfft(padded), modes.mT @ weight[0], (weight * filled).exp(), modes.sum(1), modes.mean()
    )


def transforms(x):
    z = paddle.complex(x, x * x)
    return real(
        fft.fft(x),
        fft.rfft(x, norm="ortho"),
        fft.ihfft(x, axis=0),
        fft.ifft(z, axis=1, norm="forward"),
        fft.fft2(z, norm="forward"),
        fft.rfft2(x),
        fft.irfft2(z),
        fft.hfft(z, axis=1),
    )


def spectrogram(x):
    spectrum = signal.stft(x, 20, 5, 16, normalized=True)
    return paddle.as_real(spectrum), spectrum.abs() ** 2


CASES = [
    Case(
        "frame fft_r2c",
        paddle.audio.features.MFCC(8000, 13, 128, 64, n_mels=20, f_min=0.0),
        floats(2, 900),
        tolerance=1e-3,
    ),
    Case(
        "as_complex as_real complex conj angle",
        arithmetic,
        floats(3, 4, 2),
        floats(3, 4),
        dynamic=[0, 1],
    ),
    Case(
        "real imag",
        lambda x: [f(paddle.as_complex(x)) for f in (paddle.real, paddle.imag)],
        floats(3, 2),
        dynamic=[0],
    ),
    Case("angle conj", lambda x: [x.angle(), x.conj()], np.float32([-2, 0, 3, np.nan])),
    Case(
        "fft_r2c fft_c2c fft_c2r",
        transforms,
        floats(3, 8, 7),
        others=[(floats(2, 5, 12),)],
        tolerance=1e-4,
    ),
    Case(
        "fft_r2c fft_c2r",
        lambda x: [fft.irfft(fft.rfft(x, n), n) for n in (5, 8, 9)],
        floats(2, 8, dtype=np.float64),
        dynamic=[0],
        tolerance=1e-9,
    ),
    Case("fft_r2c", lambda x: real(fft.rfft(x, norm="ortho")), floats(3000), tolerance=1e-4),
    Case(
        "frame overlap_add",
        lambda x: [
            y
            for axis in (0, -1)
            for frames in [signal.frame(x, 4, 3, axis)]
            for y in (
                frames,
                signal.overlap_add(frames, 2, axis),
                signal.overlap_add(frames, 4, axis),
            )
        ],
        floats(11, 2, 9),
        others=[(floats(4, 3, 20),)],
    ),
    Case("frame overlap_add", lambda x: signal.overlap_add(signal.frame(x, 4, 2), 2), floats(11)),
    Case("frame fft_r2c", spectrogram, floats(2, 60), others=[(floats(1, 83),)]),
    Case(
        "fft_c2r overlap_add",
        lambda x: signal.istft(signal.stft(x, 16, 4), 16, 4),
        floats(2, 50),
        dynamic=[0],
    ),
    Case(
        "einsum matmul exp sum mean set_value_with_tensor",
        spectral_layer,
        floats(2, 3, 8),
        floats(3, 3, 2, 2),
        dynamic=[[0], []],
    ),
]
