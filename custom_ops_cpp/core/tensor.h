// A borrowed view of a tensor.
#pragma once

#include <cstdint>
#include <vector>

#include "core/types.h"

namespace onnx_ops {

using Shape = std::vector<int64_t>;

struct Tensor {
  DType type;
  Shape shape;
  const void* data;

  int64_t rank() const { return static_cast<int64_t>(shape.size()); }

  template <class T>
  const T* as() const {
    return static_cast<const T*>(data);
  }
};

constexpr int64_t ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0); }

}  // namespace onnx_ops
