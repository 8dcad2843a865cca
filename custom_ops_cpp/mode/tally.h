// Counting keys in a table: by their distance from a base when they lie close together, otherwise
// by hash.
#pragma once

#include <algorithm>
#include <numeric>

#include "mode/key_span.h"

namespace onnx_ops::mode {
namespace {

// Tables stay within a core's second-level cache.
constexpr int64_t kMaxSlots = 1 << 17;
constexpr int64_t kMaxHashSlots = 1 << 16;
// Keys are prepared this many at a time, in the first-level cache.
constexpr int64_t kBatchOfKeys = 2048;

// Adds keys to counts[key - range.low], by comparing them all with each value of the range.
template <class Key>
void count_by_comparing(KeySpan<Key> keys, Range<Key> range, int32_t* counts) {
  using Bytes = Batch<uint8_t>;
  constexpr uint64_t kAtOnce = 4;
  alignas(64) std::array<uint8_t, kBatchOfKeys + Bytes::size> offsets;
  for (int64_t first = 0; first < keys.count; first += kBatchOfKeys) {
    const int64_t size = std::min(kBatchOfKeys, keys.count - first);
    for (int64_t i = 0; i < size; ++i) {
      offsets[i] = static_cast<uint8_t>(range.offset_of(keys.data[first + i]));
    }
    Bytes(0xff).store_unaligned(&offsets[size]);
    for (uint64_t low = 0; low <= range.span(); low += kAtOnce) {
      std::array<Bytes, kAtOnce> matches;
      matches.fill(Bytes(0));
      for (int64_t i = 0; i < size; i += Bytes::size) {
        const Bytes some = Bytes::load_aligned(&offsets[i]);
        for (uint64_t j = 0; j < kAtOnce; ++j) {
          matches[j] = incr_if(matches[j], some == Bytes(static_cast<uint8_t>(low + j)));
        }
      }
      for (uint64_t j = 0; j < kAtOnce && low + j <= range.span(); ++j) {
        counts[low + j] += static_cast<int32_t>(reduce_add(sums_of_eight(matches[j])));
      }
    }
  }
}

template <class Key>
bool is_tiny(Range<Key> range) {
  return range.span() < kLanes<int8_t> / 2;
}

// Adds keys, all within `range`, to counts[key - range.low].
template <class Key>
void count_directly(KeySpan<Key> keys, Range<Key> range, int32_t* counts) {
  if (is_tiny(range)) return count_by_comparing(keys, range, counts);
#pragma GCC unroll 4
  for (int64_t i = 0; i < keys.count; ++i) ++counts[range.offset_of(keys.data[i])];
}

template <class Key, class Count>
Winner<Key> direct_winner(const Count* counts, Range<Key> range) {
  const auto slots = static_cast<int64_t>(range.span()) + 1;
  const Count most = range_of<Count>({counts, slots}).high;
  int64_t first = 0;
  while (first + kLanes<Count> <= slots &&
         none(Batch<Count>::load_unaligned(counts + first) == most)) {
    first += kLanes<Count>;
  }
  while (counts[first] != most) ++first;
  return {static_cast<Key>(range.low + first), most};
}

// Multiply-shift hashing into a power of two of slots, two or more.
class Hash {
 public:
  Hash(int64_t slots, int seed) : shift_(64 - std::countr_zero(static_cast<uint64_t>(slots))) {
    for (int i = 0; i < seed; ++i) multiplier_ *= 0xd1342543de82ef95;
  }

  int64_t slots() const { return int64_t{1} << (64 - shift_); }
  template <class Key>
  uint64_t operator()(Key key) const {
    if constexpr (sizeof(Key) == 8) return static_cast<uint64_t>(key) * multiplier_ >> shift_;
    // Vectors multiply fastest at this width.
    const auto multiplier = static_cast<uint32_t>(multiplier_ >> 32) | 1;
    return static_cast<uint32_t>(key) * multiplier >> (shift_ - 32);
  }

 private:
  uint64_t multiplier_ = 0x9e3779b97f4a7c15;
  int shift_;
};

inline int64_t power_of_two_above(int64_t count, int64_t limit) {
  const auto wanted = static_cast<uint64_t>(std::clamp<int64_t>(count, 2, limit));
  return static_cast<int64_t>(std::bit_ceil(wanted));
}

// Each slot counts one key, its owner. Nothing probes: a key is counted in full or, having lost
// its slot, left in full for another round. Frequent keys are the likeliest owners.
template <class Key>
struct HashTable {
  Hash hash;
  Key* owners;

  void clear() const { std::fill_n(owners, hash.slots(), Key{0}); }

  void elect(KeySpan<Key> keys) const {
    const HashTable table = *this;
#pragma GCC unroll 4
    for (int64_t i = 0; i < keys.count; ++i) table.owners[table.hash(keys.data[i])] = keys.data[i];
  }

  // Returns how many keys it wrote to `left`, which may be where they came from.
  int64_t count(KeySpan<Key> keys, int32_t* counts, Key* left) const {
    const int64_t strays =
        keep_if(keys, left, [table = *this, counts](KeySpan<Key> block, uint8_t* missed) {
          // Only the middle loop has to go key by key.
          std::array<uint32_t, kKeysPerTest> slots;
          std::array<Key, kKeysPerTest> found;
          for (int64_t i = 0; i < block.count; ++i) slots[i] = table.hash(block.data[i]);
#pragma GCC unroll 4
          for (int64_t i = 0; i < block.count; ++i) {
            found[i] = table.owners[slots[i]];
            ++counts[slots[i]];
          }
          for (int64_t i = 0; i < block.count; ++i) missed[i] = found[i] != block.data[i];
        });
    for (int64_t i = 0; i < strays; ++i) --counts[hash(left[i])];
    return strays;
  }

  template <class Count>
  Winner<Key> winner(const Count* counts) const {
    const int64_t slots = hash.slots();
    const Count most = range_of<Count>({counts, slots}).high;
    Key lowest = kHighest<Key>;
    for (int64_t i = 0; i < slots; ++i) {
      const Key keep = -Key{counts[i] == most};
      lowest = std::min<Key>(lowest, (owners[i] & keep) | (kHighest<Key> & ~keep));
    }
    return {lowest, most};
  }
};

}  // namespace
}  // namespace onnx_ops::mode
