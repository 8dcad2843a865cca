// Labels stored as floats lie far apart as keys, but close together as integers.
#pragma once

#include "mode/key_span.h"

namespace onnx_ops::mode {
namespace {

// A small whole number is its own key. All other numbers share `kOther`, so a key that beats
// `kOther` beats each of them, and is the mode.
template <class K>
struct WholeNumberFormat {
  using Key = K;
  using Bits = FloatFormat<Key>;
  using Float = std::conditional_t<sizeof(Key) == 4, float, double>;
  static constexpr bool kIsFloat = true;
  static constexpr Key kOther = kLowest<Key>;
  static constexpr Float kLimit = 1 << 22;
  // Adding this rounds a number below the limit, and leaves it in the sum's low bits.
  static constexpr Float kRounder = Key{3} << (Bits::kMantissaBits - 1);

  // Compares bits alone: a processor may be set to take subnormal numbers for zero.
  static Key key_of(Key bits) {
    const Key magnitude = bits & kHighest<Key>;
    if (magnitude > Bits::kInfinity) return kHighest<Key>;
    const Float sum = std::bit_cast<Float>(bits) + kRounder;
    const bool whole = magnitude < std::bit_cast<Key>(kLimit) &&
                       magnitude == (std::bit_cast<Key>(sum - kRounder) & kHighest<Key>);
    return whole ? std::bit_cast<Key>(sum) - std::bit_cast<Key>(kRounder) : kOther;
  }

  static Batch<Key> keys_of(Batch<Key> bits) {
    using Keys = Batch<Key>;
    const Keys highest(kHighest<Key>), magnitude = bits & highest;
    const Batch<Float> sum = xsimd::bitwise_cast<Float>(bits) + kRounder;
    const auto whole = (Keys(std::bit_cast<Key>(kLimit)) > magnitude) &
                       (magnitude == (xsimd::bitwise_cast<Key>(sum - kRounder) & highest));
    return select(whole, xsimd::bitwise_cast<Key>(sum) - std::bit_cast<Key>(kRounder),
                  select(magnitude > Keys(Bits::kInfinity), highest, Keys(kOther)));
  }

  // Whether a sample of the row holds only whole numbers that lie within `span`, and NaN.
  static bool suits(KeySpan<Key> row, int64_t span) {
    constexpr int64_t kSample = 8;
    Range<Key> range;
    for (int64_t i = 0; i < kSample; ++i) {
      const Key key = key_of(row.data[(row.count - 1) / kSample * i + i % 2]);
      if (key == kOther) return false;
      if (key != kHighest<Key>) range = {std::min(range.low, key), std::max(range.high, key)};
    }
    return range.span() < static_cast<uint64_t>(span);
  }
};

}  // namespace
}  // namespace onnx_ops::mode
