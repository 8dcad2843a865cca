// Vectors as independent 16-byte lanes, for `*.simd.cc` files. xsimd's shuffles cross lanes, which
// costs several instructions for bytes.
#pragma once

#include <cstddef>

#include "core/simd.h"

namespace onnx_ops::pixel_shuffle {
namespace {

constexpr int64_t kLane = 16;

// SSE2 has no byte lookup.
#if defined(__AVX2__) || defined(__aarch64__)
#define ONNX_OPS_HAS_LOOKUP 1
#else
#define ONNX_OPS_HAS_LOOKUP 0
#endif

template <int kCount>
struct Lanes;

template <>
struct Lanes<1> {
  template <class T>
  using Of = xsimd::make_sized_batch_t<T, kLane / sizeof(T)>;
  using Vector = Of<uint8_t>;

  static Vector load(const std::byte* from) {
    return Vector::load_unaligned(reinterpret_cast<const uint8_t*>(from));
  }
  static void store(std::byte* to, Vector v) { v.store_unaligned(reinterpret_cast<uint8_t*>(to)); }
  static Vector load_apart(const std::byte* from, int64_t) { return load(from); }
  static void store_apart(std::byte* to, int64_t, Vector v) { store(to, v); }
  static Vector broadcast(const std::byte* from) { return load(from); }

  // Alternates the units of the lower, or upper, halves of each lane.
  template <class Unit, bool kUpper>
  static Vector zip(Vector a, Vector b) {
    const auto x = xsimd::bitwise_cast<Unit>(a), y = xsimd::bitwise_cast<Unit>(b);
    return xsimd::bitwise_cast<uint8_t>(kUpper ? xsimd::zip_hi(x, y) : xsimd::zip_lo(x, y));
  }

  // An index with its top bit set gives zero.
#if defined(__aarch64__)
  static Vector lookup(Vector table, Vector indices) { return vqtbl1q_u8(table, indices); }
#elif defined(__AVX2__)
  static Vector lookup(Vector table, Vector indices) { return _mm_shuffle_epi8(table, indices); }
#endif
};

#if defined(__AVX2__)
template <>
struct Lanes<2> {
  using Vector = __m256i;

  static Vector load(const std::byte* from) {
    return _mm256_loadu_si256(reinterpret_cast<const Vector*>(from));
  }
  static void store(std::byte* to, Vector v) {
    _mm256_storeu_si256(reinterpret_cast<Vector*>(to), v);
  }
  static Vector load_apart(const std::byte* from, int64_t gap) {
    return _mm256_set_m128i(Lanes<1>::load(from + gap), Lanes<1>::load(from));
  }
  static void store_apart(std::byte* to, int64_t gap, Vector v) {
    Lanes<1>::store(to, _mm256_castsi256_si128(v));
    Lanes<1>::store(to + gap, _mm256_extracti128_si256(v, 1));
  }
  static Vector broadcast(const std::byte* from) {
    return _mm256_broadcastsi128_si256(Lanes<1>::load(from));
  }

  template <class Unit, bool kUpper>
  static Vector zip(Vector a, Vector b) {
    if (sizeof(Unit) == 1) return kUpper ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
    if (sizeof(Unit) == 2)
      return kUpper ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
    if (sizeof(Unit) == 4)
      return kUpper ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
    return kUpper ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
  }

  static Vector lookup(Vector table, Vector indices) { return _mm256_shuffle_epi8(table, indices); }
};
#endif

}  // namespace
}  // namespace onnx_ops::pixel_shuffle
