// Mode's attributes and geometry, for every device.
#pragma once

#include "core/operator.h"

namespace onnx_ops::mode {

using ElementTypes = Types<DType::kBool, DType::kUint8, DType::kInt8, DType::kInt16, DType::kInt32,
                           DType::kInt64, DType::kFloat16, DType::kFloat32, DType::kFloat64>;

Signature signature();

struct Attributes {
  explicit Attributes(const Node& node);

  int64_t axis;
  bool keep_axis;
};

// The input as [outer, length, inner]. Each of the outer * inner rows runs along the middle axis.
struct Layout {
  int64_t outer, length, inner;

  constexpr int64_t rows() const { return outer * inner; }
  constexpr int64_t elements() const { return rows() * length; }
  constexpr int64_t start_of(int64_t row) const {
    return row / inner * length * inner + row % inner;
  }
};

// One run's tensors. `indices` is null when nothing reads them.
struct Plan {
  DType type;
  Layout layout;
  const void* x;
  void* values;
  int64_t* indices;
};

// Validates the input and allocates the outputs.
Plan make_plan(const Attributes& attributes, Context& context);

}  // namespace onnx_ops::mode
