// Elements as keys: signed integers of the same width that compare as Mode compares the elements.
#pragma once

#include <limits>

#include "mode/plan.h"

namespace onnx_ops::mode {

template <class Key>
constexpr Key kLowest = std::numeric_limits<Key>::min();

// The key of every NaN. For an integer type it is an ordinary value.
template <class Key>
constexpr Key kHighest = std::numeric_limits<Key>::max();

// The more frequent key wins, and the smaller one on a tie.
template <class Count, class Key>
constexpr bool beats(Count count, Key key, Count other_count, Key other_key) {
  return count > other_count || (count == other_count && key < other_key);
}

template <class K, K kOffset = 0>
struct IntegerFormat {
  using Key = K;
  static constexpr bool kIsFloat = false;
  static constexpr Key kSignFlip = kOffset;

  static constexpr Key key_of(Key bits) { return bits ^ kSignFlip; }
};

template <class K>
struct FloatFormat {
  using Key = K;
  static constexpr bool kIsFloat = true;
  static constexpr int kMantissaBits = sizeof(Key) == 2 ? 10 : sizeof(Key) == 4 ? 23 : 52;
  static constexpr Key kInfinity = kHighest<Key> >> kMantissaBits << kMantissaBits;

  // Both zeros get key 0.
  static constexpr Key key_of(Key bits) {
    const Key magnitude = bits & kHighest<Key>;
    const Key number = bits < 0 ? static_cast<Key>(-magnitude) : magnitude;
    return magnitude > kInfinity ? kHighest<Key> : number;
  }
};

// Calls `function(format)` with the format of one of Mode's types.
template <class Function>
void with_format(DType type, const Function& function) {
  ElementTypes::dispatch(type, [&]<DType kType>() {
    using Key = BitsOf<kType>;
    if constexpr (is_float(kType)) {
      function(FloatFormat<Key>{});
    } else if constexpr (kType == DType::kBool || kType == DType::kUint8) {
      function(IntegerFormat<Key, kLowest<Key>>{});
    } else {
      function(IntegerFormat<Key>{});
    }
  });
}

}  // namespace onnx_ops::mode
