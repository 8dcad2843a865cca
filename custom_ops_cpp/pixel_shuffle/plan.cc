#include "pixel_shuffle/plan.h"

namespace onnx_ops::pixel_shuffle {

Signature signature(Direction direction) {
  using enum DType;
  return {direction == Direction::kShuffle ? "PixelShuffle" : "PixelUnshuffle",
          {{kBool, kUint8, kInt8, kUint16, kInt16, kUint32, kInt32, kUint64, kInt64, kFloat16,
            kBfloat16, kFloat32, kFloat64}},
          {{0}},
          {{0}}};
}

Attributes::Attributes(const Node& node, Direction direction) : direction(direction) {
  const char* name = direction == Direction::kShuffle ? "upscale_factor" : "downscale_factor";
  const auto given = node.integer(name);
  if (!given) fail("attribute ", name, " is required");
  factor = *given;
  if (factor < 1 || factor > kMaxFactor) {
    fail(name, " must be from 1 to ", kMaxFactor, ", got ", factor);
  }
  const std::string format = node.text("data_format").value_or("NCHW");
  if (format != "NCHW" && format != "NHWC") {
    fail("data_format must be NCHW or NHWC, got '", format, "'");
  }
  channels_last = format == "NHWC";
}

Plan::Plan(const Attributes& attributes, const Tensor& x)
    : direction(attributes.direction),
      element_bytes(static_cast<int64_t>(size_of(x.type))),
      output_shape(x.shape) {
  if (x.rank() < 3) fail("x needs rank 3 or more, got shape ", x.shape);
  const int64_t factor = attributes.factor;
  const bool shuffle = direction == Direction::kShuffle;
  const size_t leading = x.shape.size() - 3;
  // Resizes one axis of the output, and returns the smaller of its two sizes.
  const auto resize = [&](size_t axis, const char* name, int64_t step, bool grows) {
    const int64_t size = x.shape[leading + axis];
    if (!grows && size % step != 0) {
      fail(name, " must be a multiple of ", step, " for a factor of ", factor, ", got ", size,
           " in ", attributes.channels_last ? "NHWC" : "NCHW", " shape ", x.shape);
    }
    output_shape[leading + axis] = grows ? checked_mul(size, step, name) : size / step;
    return grows ? size : size / step;
  };
  const bool last = attributes.channels_last;
  const int64_t channels = resize(last ? 2 : 0, "the channel count", factor * factor, !shuffle);
  const int64_t height = resize(last ? 0 : 1, "the height", factor, shuffle);
  const int64_t width = resize(last ? 1 : 2, "the width", factor, shuffle);
  if (std::ranges::count(x.shape, 0) > 0) return;
  const int64_t batch = checked_product(std::span(x.shape).first(leading), "the batch size");
  geometry = {batch, channels, height, width, factor, last};
}

}  // namespace onnx_ops::pixel_shuffle
