// What PixelShuffle and PixelUnshuffle accept, and where each element goes.
#pragma once

#include "core/operator.h"

namespace onnx_ops::pixel_shuffle {

constexpr int64_t kMaxFactor = 65536;

enum class Direction { kShuffle, kUnshuffle };

Signature signature(Direction direction);

struct Attributes {
  Attributes(const Node& node, Direction direction);

  Direction direction;
  int64_t factor;
  bool channels_last;
};

// Shuffle turns a deep tensor [batch, channels * factor^2, height, width] into a wide one
// [batch, channels, height * factor, width * factor], and unshuffle turns it back.
struct Geometry {
  int64_t batch, channels, height, width, factor;
  bool channels_last;

  constexpr int64_t size() const { return batch * channels * height * width * factor * factor; }
};

struct Plan {
  Plan(const Attributes& attributes, const Tensor& x);

  Direction direction;
  // All zeros if the tensors are empty.
  Geometry geometry{};
  int64_t element_bytes;
  Shape output_shape;
};

}  // namespace onnx_ops::pixel_shuffle
