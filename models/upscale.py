"""Image upscaling as a convolution and a pixel shuffle, the way super-resolution networks end.

    python -m models.upscale photo.jpg larger.png

runs one graph from the bytes of a PNG or JPEG to the bytes of a PNG. It needs the `extensions`
extra, whose operators decode and encode the image.
"""

from pathlib import Path

import numpy as np
import onnx
import onnx_ir as ir
import typer

import onnx_ops

_EXTENSIONS = "com.microsoft.extensions"
_RADIUS = 2


def _bicubic_filters(factor: int) -> np.ndarray:
    """Return [3 * factor^2, 1, 5, 5]: for each colour, one filter per position within a pixel."""
    positions = (np.arange(factor) + 0.5) / factor - 0.5
    d = np.abs(np.arange(-_RADIUS, _RADIUS + 1) - positions[:, None])
    # The Catmull-Rom spline.
    taps = np.select([d < 1, d < 2], [(1.5 * d - 2.5) * d**2 + 1, ((2.5 - d / 2) * d - 4) * d + 2])
    filters = np.einsum("ia,jb->ijab", taps, taps).reshape(factor**2, 1, *[2 * _RADIUS + 1] * 2)
    return np.tile(filters, (3, 1, 1, 1)).astype(np.float32)


def _subpixels(graph: onnx_ops.Graph, images: ir.Value, factor: int) -> ir.Value:
    padded = graph.op.Pad(images, [0, 0, _RADIUS, _RADIUS] * 2, mode="edge")
    return graph.op.Conv(padded, graph.initializer("filters", _bicubic_filters(factor)), group=3)


def bytes_to_bytes(factor: int = 3) -> onnx.ModelProto:
    """Return a model from `image`, the bytes of a PNG or JPEG, to `png`."""
    graph = onnx_ops.Graph()
    op = graph.op
    encoded = graph.input("image", np.uint8, ["bytes"])
    (pixels,) = graph.foreign(_EXTENSIONS, "DecodeImage", [encoded], [(np.uint8, ["h", "w", 3])])
    planes = op.Cast(op.Unsqueeze(op.Transpose(pixels, perm=[2, 0, 1]), [0]), to=ir.DataType.FLOAT)
    levels = op.Cast(op.Round(op.Clip(_subpixels(graph, planes, factor), 0, 255)), to=pixels.dtype)
    larger = onnx_ops.pixel_shuffle(graph, levels, factor)
    pixels = op.Transpose(op.Squeeze(larger, [0]), perm=[1, 2, 0])
    (png,) = graph.foreign(_EXTENSIONS, "EncodeImage", [pixels], [(np.uint8, [None])], format="png")
    return graph.build({"png": png})


def with_depth_to_space(factor: int = 3) -> onnx.ModelProto:
    """Return the network alone, as other exporters write it: `images` to `larger`, both NCHW."""
    graph = onnx_ops.Graph()
    images = graph.input("images", np.float32, ["batch", 3, "height", "width"])
    larger = graph.op.DepthToSpace(_subpixels(graph, images, factor), blocksize=factor, mode="CRD")
    return graph.build({"larger": larger}, target="standard")


def main(image: Path, output: Path, factor: int = 3) -> None:
    session = onnx_ops.InferenceSession(bytes_to_bytes(factor))
    (png,) = session.run(None, {"image": np.fromfile(image, np.uint8)})
    output.write_bytes(png.tobytes())


if __name__ == "__main__":
    typer.run(main)
