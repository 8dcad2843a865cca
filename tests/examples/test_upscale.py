import io
import sys

import numpy as np
import pytest
from PIL import Image

import onnx_ops
from models import upscale


def picture(encoding):
    y, x = np.mgrid[:37, :53]
    planes = [128 + 90 * np.sin(x / 3), 128 + 90 * np.cos(y / 4), 40 + x + 2 * y]
    stream = io.BytesIO()
    image = Image.fromarray(np.stack(planes, axis=-1).astype(np.uint8))
    image.save(stream, encoding, quality=95, subsampling=0)
    return stream.getvalue()


@pytest.mark.parametrize("encoding", ["PNG", "JPEG"])
def test_bytes_to_bytes_equals_pillows_bicubic(encoding):
    encoded = picture(encoding)
    model = upscale.bytes_to_bytes(3)
    assert "PixelShuffle" in [node.op_type for node in model.graph.node]
    session = onnx_ops.InferenceSession(model)
    (png,) = session.run(None, {"image": np.frombuffer(encoded, np.uint8)})
    ours = Image.open(io.BytesIO(png.tobytes()))
    expected = Image.open(io.BytesIO(encoded)).resize((159, 111), Image.Resampling.BICUBIC)
    assert (ours.format, ours.size) == ("PNG", expected.size)
    # Pillow treats the border otherwise, and rounds between its two passes.
    difference = np.abs(np.asarray(ours, int) - np.asarray(expected, int))[6:-6, 6:-6]
    assert difference.max() <= 1


def test_a_missing_extra_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime_extensions", None)
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[extensions\]"'):
        onnx_ops.InferenceSession(upscale.bytes_to_bytes())
