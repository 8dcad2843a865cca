// Vector helpers for Mode's `*.simd.cc` files.
#pragma once

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "core/simd.h"
#include "mode/keys.h"

namespace onnx_ops::mode {
namespace {

template <class Key>
constexpr int64_t kLanes = Batch<Key>::size;

// `Format::key_of` in every lane.
template <class Format, class Key = typename Format::Key>
Batch<Key> keys_of(Batch<Key> bits) {
  using Keys = Batch<Key>;
  if constexpr (requires { Format::keys_of(bits); }) {
    return Format::keys_of(bits);
  } else if constexpr (Format::kIsFloat) {
    const Keys magnitude = bits & Keys(kHighest<Key>);
    const Keys number = select(bits < Keys(Key{0}), -magnitude, magnitude);
    return select(magnitude > Keys(Format::kInfinity), Keys(kHighest<Key>), number);
  } else {
    return bits ^ Keys(Format::kSignFlip);
  }
}

// The sum of each eight bytes.
inline Batch<uint64_t> sums_of_eight(Batch<uint8_t> bytes) {
#if defined(__AVX512BW__)
  return _mm512_sad_epu8(bytes, _mm512_setzero_si512());
#elif defined(__AVX2__)
  return _mm256_sad_epu8(bytes, _mm256_setzero_si256());
#else
  const Batch<uint64_t> words = xsimd::bitwise_cast<uint64_t>(bytes), even(0x00ff00ff00ff00ff);
  Batch<uint64_t> sums = (words & even) + ((words >> 8) & even);
  sums += sums >> 16;
  return (sums + (sums >> 32)) & Batch<uint64_t>(0xffff);
#endif
}

// A piece is 16 bytes: every instruction set shuffles cheaply within one.
template <class Key>
constexpr int64_t kPieceLanes = 16 / sizeof(Key);

template <class Key>
Batch<Key> load_pieces(const Key* first, [[maybe_unused]] int64_t stride) {
#if defined(__AVX2__)
  const auto piece = [&](int i) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(first + i * stride));
  };
  const __m256i low = _mm256_set_m128i(piece(1), piece(0));
#if defined(__AVX512BW__)
  const __m512i three = _mm512_inserti32x4(_mm512_castsi256_si512(low), piece(2), 2);
  return _mm512_inserti32x4(three, piece(3), 3);
#else
  return low;
#endif
#else
  return Batch<Key>::load_unaligned(first);
#endif
}

// Interleaves the lower halves, and the upper halves, of each piece of two vectors.
template <class Key>
std::array<Batch<Key>, 2> zip_pieces(Batch<Key> a, Batch<Key> b) {
#if defined(__AVX512BW__)
#define ONNX_OPS_UNPACK(bits) {_mm512_unpacklo_epi##bits(a, b), _mm512_unpackhi_epi##bits(a, b)}
#elif defined(__AVX2__)
#define ONNX_OPS_UNPACK(bits) {_mm256_unpacklo_epi##bits(a, b), _mm256_unpackhi_epi##bits(a, b)}
#else
#define ONNX_OPS_UNPACK(bits)  \
  {                            \
    zip_lo(a, b), zip_hi(a, b) \
  }
#endif
  if constexpr (sizeof(Key) == 1) return ONNX_OPS_UNPACK(8);
  if constexpr (sizeof(Key) == 2) return ONNX_OPS_UNPACK(16);
  if constexpr (sizeof(Key) == 4) return ONNX_OPS_UNPACK(32);
  if constexpr (sizeof(Key) == 8) return ONNX_OPS_UNPACK(64);
#undef ONNX_OPS_UNPACK
}

// Turns kLanes rows of `columns` elements, `stride` apart, into `columns` vectors, `target_stride`
// apart. It reads up to a piece past the end of each row.
template <class Key>
void transpose(const Key* source, int64_t stride, int64_t columns, Key* target,
               int64_t target_stride) {
  constexpr int kPiece = kPieceLanes<Key>;
  for (int64_t first = 0; first < columns; first += kPiece) {
    std::array<Batch<Key>, kPiece> block, zipped;
#pragma GCC unroll 16
    for (int i = 0; i < kPiece; ++i) {
      block[i] = load_pieces(source + i * stride + first, kPiece * stride);
    }
#pragma GCC unroll 4
    for (int width = 1; width < kPiece; width *= 2) {
#pragma GCC unroll 8
      for (int i = 0; i < kPiece / 2; ++i) {
        const auto [low, high] = zip_pieces(block[i], block[i + kPiece / 2]);
        zipped[2 * i] = low;
        zipped[2 * i + 1] = high;
      }
#pragma GCC unroll 16
      for (int i = 0; i < kPiece; ++i) block[i] = zipped[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < kPiece; ++i) {
      if (first + i < columns) block[i].store_unaligned(target + (first + i) * target_stride);
    }
  }
}

}  // namespace
}  // namespace onnx_ops::mode
