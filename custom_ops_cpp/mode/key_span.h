// Vector passes over a run of keys.
#pragma once

#include <algorithm>

#include "mode/vectors.h"

namespace onnx_ops::mode {
namespace {

template <class Key>
struct Winner {
  Key key = kHighest<Key>;
  int64_t count = 0;

  void consider(Winner other) {
    if (beats(other.count, other.key, count, key)) *this = other;
  }
};

template <class Key>
struct KeySpan {
  const Key* data;
  int64_t count;

  Batch<Key> vector_at(int64_t i) const { return Batch<Key>::load_unaligned(data + i); }
};

// The keys of the elements that are not NaN, in `room` unless the elements are their own keys.
template <class Format, class Key = typename Format::Key>
KeySpan<Key> read_keys(const Key* elements, int64_t count, Key* room) {
  if constexpr (std::is_same_v<Format, IntegerFormat<Key>>) return {elements, count};
  int64_t kept = 0;
  const auto read_singly = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Key key = room[kept] = Format::key_of(elements[i]);
      kept += !Format::kIsFloat || key != kHighest<Key>;
    }
  };
  int64_t i = 0;
  for (; i + kLanes<Key> <= count; i += kLanes<Key>) {
    const Batch<Key> keys = keys_of<Format>(Batch<Key>::load_unaligned(elements + i));
    if constexpr (Format::kIsFloat && kIsa == Isa::kAvx512 && sizeof(Key) >= 4) {
      const auto numbers = keys != kHighest<Key>;
      compress(keys, numbers).store_unaligned(room + kept);
      kept += std::popcount(numbers.mask());
    } else if (Format::kIsFloat && any(keys == kHighest<Key>)) [[unlikely]] {
      read_singly(i, i + kLanes<Key>);
    } else {
      keys.store_unaligned(room + kept);
      kept += kLanes<Key>;
    }
  }
  read_singly(i, count);
  return {room, kept};
}

template <class Key>
struct Range {
  Key low = kHighest<Key>, high = kLowest<Key>;

  uint64_t offset_of(Key key) const {
    return static_cast<uint64_t>(key) - static_cast<uint64_t>(low);
  }
  uint64_t span() const { return offset_of(high); }
};

template <class Key>
Range<Key> range_of(KeySpan<Key> keys) {
  constexpr int64_t kStep = 2 * kLanes<Key>;
  Key low = kHighest<Key>, high = kLowest<Key>;
  if (keys.count < kStep) {
    for (int64_t i = 0; i < keys.count; ++i) {
      low = std::min(low, keys.data[i]);
      high = std::max(high, keys.data[i]);
    }
    return {low, high};
  }
  Batch<Key> lows(low), highs(high);
  for (int64_t next = 0; next < keys.count; next += kStep) {
    const int64_t i = std::min(next, keys.count - kStep);
    const Batch<Key> a = keys.vector_at(i), b = keys.vector_at(i + kLanes<Key>);
    lows = min(lows, min(a, b));
    highs = max(highs, max(a, b));
  }
  std::array<Key, kLanes<Key>> low_lanes, high_lanes;
  lows.store_unaligned(low_lanes.data());
  highs.store_unaligned(high_lanes.data());
  for (const Key key : low_lanes) low = std::min(low, key);
  for (const Key key : high_lanes) high = std::max(high, key);
  return {low, high};
}

template <class Key>
int64_t count_of(Key key, KeySpan<Key> keys) {
  int64_t count = 0, i = 0;
#pragma GCC unroll 4
  for (; i + kLanes<Key> <= keys.count; i += kLanes<Key>) {
    count += std::popcount((keys.vector_at(i) == key).mask());
  }
  return count + std::count(keys.data + i, keys.data + keys.count, key);
}

constexpr int64_t kKeysPerTest = 512;

// Copies the keys that pass a test to `kept`, which may be where they came from, and returns how
// many. `test(block, passed)` writes 0 or 1 for each key of a block. Copying in the same loop would
// make a store's address wait for each test, which holds up the next test's loads.
template <class Key, class Test>
int64_t keep_if(KeySpan<Key> keys, Key* kept, const Test test) {
  using Bytes = Batch<uint8_t>;
  constexpr int64_t kWord = 64;
  alignas(64) std::array<uint8_t, kKeysPerTest + kWord> passed;
  int64_t count = 0;
  for (int64_t first = 0; first < keys.count; first += kKeysPerTest) {
    const int64_t size = std::min(kKeysPerTest, keys.count - first);
    const Key* block = keys.data + first;
    test(KeySpan<Key>{block, size}, passed.data());
    std::fill_n(&passed[size], kWord, uint8_t{0});
    for (int64_t i = 0; i < size; i += kWord) {
      uint64_t word = 0;
      for (int64_t j = 0; j < kWord; j += Bytes::size) {
        word |= (Bytes::load_aligned(&passed[i + j]) == Bytes(1)).mask() << j;
      }
      if constexpr (kIsa == Isa::kAvx512 && sizeof(Key) >= 4) {
        if (word != 0 && i + kWord <= size) {
          for (int64_t j = i; j < i + kWord; j += kLanes<Key>, word >>= kLanes<Key>) {
            const auto lanes = Batch<Key>::batch_bool_type::from_mask(word % (1 << kLanes<Key>));
            compress(keys.vector_at(first + j), lanes).store_unaligned(kept + count);
            count += std::popcount(lanes.mask());
          }
        }
      }
      for (; word != 0; word &= word - 1) kept[count++] = block[i + std::countr_zero(word)];
    }
  }
  return count;
}

}  // namespace
}  // namespace onnx_ops::mode
