// Element types and a borrowed view of a tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace onnx_ops {

// Numbered as in ONNX's TensorProto.
enum class DType {
  kFloat32 = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kBool = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint32 = 12,
  kUint64 = 13,
  kComplex64 = 14,
  kComplex128 = 15,
  kBfloat16 = 16,
};

constexpr size_t size_of(DType type) {
  using enum DType;
  switch (type) {
    case kBool:
    case kUint8:
    case kInt8:
      return 1;
    case kUint16:
    case kInt16:
    case kFloat16:
    case kBfloat16:
      return 2;
    case kUint32:
    case kInt32:
    case kFloat32:
      return 4;
    case kComplex128:
      return 16;
    default:
      return 8;
  }
}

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
