// SparseMaxPool3D's signature, validation and order of values. Device-free.
#pragma once

#include <limits>

#include "sparse/window.h"

namespace onnx_ops::sparse {

Signature pool_signature();

struct PoolPlan {
  Geometry geometry;
  Sites sites;
  DType value_type;
  int64_t channels;
};

// `window` comes from `read_window`. Each back end checks the sites, and calls `fail_outside`.
PoolPlan plan_pool(const Window& window, const Tensor& indices, const Tensor& values,
                   const Tensor& shape);

// Values are compared as integers, so that a maximum depends on neither the order of the rows nor
// the back end: +0 beats -0, and any NaN becomes the positive quiet NaN, which beats everything.
// `Lanes` is `Bits`, or a vector of them.
template <class BitsType, BitsType kInfinity, BitsType kQuietNan>
struct FloatOrder {
  using Bits = BitsType;
  static constexpr Bits kMagnitude = std::numeric_limits<Bits>::max();
  // The bits of the value that loses to all others.
  static constexpr Bits kLowest = kInfinity | std::numeric_limits<Bits>::min();

  template <class Lanes>
  static constexpr Lanes rank(Lanes bits) {
    return (bits & kMagnitude) > kInfinity ? kQuietNan : bits_of(bits);
  }

  template <class Lanes>
  static constexpr Lanes bits_of(Lanes rank) {
    return rank ^ (rank >> (8 * sizeof(Bits) - 1) & kMagnitude);
  }
};

struct Int8Order {
  using Bits = int8_t;
  static constexpr Bits kLowest = INT8_MIN;

  template <class Lanes>
  static constexpr Lanes rank(Lanes bits) {
    return bits;
  }

  template <class Lanes>
  static constexpr Lanes bits_of(Lanes rank) {
    return rank;
  }
};

// Calls function(Order{}) with the order of one of `ValueTypes`.
template <class Function>
void with_order(DType type, Function&& function) {
  ValueTypes::dispatch(type, [&]<DType kType>() {
    if constexpr (kType == DType::kFloat16) {
      function(FloatOrder<int16_t, 0x7c00, 0x7e00>{});
    } else if constexpr (kType == DType::kFloat32) {
      function(FloatOrder<int32_t, 0x7f800000, 0x7fc00000>{});
    } else if constexpr (kType == DType::kFloat64) {
      function(FloatOrder<int64_t, int64_t{0x7ff0} << 48, int64_t{0x7ff8} << 48>{});
    } else {
      static_assert(kType == DType::kInt8);
      function(Int8Order{});
    }
  });
}

}  // namespace onnx_ops::sparse
