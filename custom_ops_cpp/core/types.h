// Element types, and the way from a type or a width to code that is compiled for it.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "core/error.h"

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
    case kUint64:
    case kInt64:
    case kFloat64:
    case kComplex64:
      return 8;
    case kComplex128:
      return 16;
  }
  fail("ONNX element type ", static_cast<int>(type), " has no known size");
}

constexpr bool is_float(DType type) {
  using enum DType;
  return type == kFloat16 || type == kBfloat16 || type == kFloat32 || type == kFloat64;
}

// The signed integer that holds the bits of one element.
template <DType kType>
using BitsOf = std::tuple_element_t<std::countr_zero(size_of(kType)),
                                    std::tuple<int8_t, int16_t, int32_t, int64_t>>;

// The types that a port takes. One list serves an operator's signature and its dispatch.
template <DType kFirst, DType... kRest>
struct Types {
  static std::vector<DType> list() { return {kFirst, kRest...}; }

  // Calls function.operator()<type>(), and fails on a type that is not in the list.
  template <class Function>
  static decltype(auto) dispatch(DType type, Function&& function) {
    if (type == kFirst) return function.template operator()<kFirst>();
    if constexpr (sizeof...(kRest) > 0) {
      return Types<kRest...>::dispatch(type, function);
    } else {
      fail("there is no kernel for ONNX element type ", static_cast<int>(type));
    }
  }
};

// Calls function(Word{}) with the signed integer of that many bytes, and fails on any other width.
template <class Function>
decltype(auto) with_width(int64_t bytes, Function&& function) {
  if (bytes == 1) return function(int8_t{});
  if (bytes == 2) return function(int16_t{});
  if (bytes == 4) return function(int32_t{});
  if (bytes == 8) return function(int64_t{});
  fail("there is no kernel for elements of ", bytes, " bytes");
}

}  // namespace onnx_ops
