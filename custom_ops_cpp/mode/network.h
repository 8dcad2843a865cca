// A sorting network over vectors: each lane is sorted on its own, in a time that no data changes.
#pragma once

#include "mode/vectors.h"

namespace onnx_ops::mode {
namespace {

// This many vectors are sorted in registers.
constexpr int kBlock = 16;

struct Network {
  std::array<std::array<int, 2>, 80> pairs{};
  size_t size = 0;
};

// Batcher's odd-even merge sort.
constexpr Network sorter(int count) {
  Network network;
  for (int run = 1; run < count; run *= 2) {
    for (int gap = run; gap > 0; gap /= 2) {
      for (int first = gap % run; first + gap < count; first += 2 * gap) {
        for (int i = first; i < std::min(first + gap, count - gap); ++i) {
          if (i / (2 * run) == (i + gap) / (2 * run)) network.pairs[network.size++] = {i, i + gap};
        }
      }
    }
  }
  return network;
}

// A bitonic merge. Mirrored, it takes two sorted halves.
constexpr Network merger(int count, bool mirrored) {
  Network network;
  for (int gap = count / 2; gap > 0; gap /= 2) {
    for (int i = 0; i < count; ++i) {
      const int partner = mirrored && gap == count / 2 ? count - 1 - i : i + gap;
      if (!(i & gap)) network.pairs[network.size++] = {i, partner};
    }
  }
  return network;
}

template <class Keys>
[[gnu::always_inline]] inline void order(Keys& low, Keys& high) {
  if constexpr (kIsa != Isa::kAvx512 && sizeof(typename Keys::value_type) == 8) {
    // No minimum or maximum at this width: one comparison serves both.
    const auto swapped = low > high;
    const Keys smaller = select(swapped, high, low);
    high = select(swapped, low, high);
    low = smaller;
  } else {
    const Keys smaller = min(low, high);
    high = max(low, high);
    low = smaller;
  }
}

// Runs a network on the vectors at(0) to at(kCount - 1).
template <int kCount, Network kNetwork, class At>
[[gnu::always_inline]] inline void run_network(const At& at) {
  std::array<std::remove_reference_t<decltype(at(0))>, kCount> held;
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) held[i] = at(i);
#pragma GCC unroll 80
  for (size_t i = 0; i < kNetwork.size; ++i) {
    order(held[kNetwork.pairs[i][0]], held[kNetwork.pairs[i][1]]);
  }
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) at(i) = held[i];
}

template <int kCount, class Keys>
void sort_block(Keys* block) {
  run_network<kCount, sorter(kCount)>([&](int i) -> Keys& { return block[i]; });
}

// The first kLevels levels of merging each `span` vectors, in one pass over memory. All positions
// from `count` on stand for the highest key, and share the block that starts there.
template <int kLevels, bool kMirrored, class Keys>
void merge_levels(Keys* keys, int64_t count, int64_t span) {
  constexpr int kCount = 1 << kLevels;
  const int64_t gap = span >> kLevels;
  const auto backwards = [](int i) { return kMirrored && i >= kCount / 2; };
  for (int64_t start = 0; start + gap < count; start += span) {
    for (int64_t offset = 0; offset < gap; offset += kBlock) {
      std::array<Keys*, kCount> blocks;
      for (int i = 0; i < kCount; ++i) {
        const int64_t within = backwards(i) ? gap - kBlock - offset : offset;
        blocks[i] = keys + std::min(start + i * gap + within, count);
      }
#pragma GCC unroll 1
      for (int j = 0; j < kBlock; ++j) {
        run_network<kCount, merger(kCount, kMirrored)>(
            [&](int i) -> Keys& { return blocks[i][backwards(i) ? kBlock - 1 - j : j]; });
      }
    }
  }
}

// The vectors that `sort_lanes` needs room for.
constexpr int64_t sorting_room(int64_t length) { return (ceil_div(length, kBlock) + 1) * kBlock; }

template <class Key>
void sort_lanes(Batch<Key>* keys, int64_t length) {
  const Batch<Key> highest(kHighest<Key>);
  const int64_t tail = length % kBlock, whole = length - tail;
  for (int64_t i = 0; i < whole; i += kBlock) sort_block<kBlock>(keys + i);
  for (int64_t i = length; i % 4 != 0; ++i) keys[i] = highest;
  if (tail > 12) {
    sort_block<kBlock>(keys + whole);
  } else if (tail > 8) {
    sort_block<12>(keys + whole);
  } else if (tail > 4) {
    sort_block<8>(keys + whole);
  } else if (tail > 1) {
    sort_block<4>(keys + whole);
  }
  if (length <= kBlock) return;

  const int64_t count = sorting_room(length) - kBlock;
  std::fill(keys + length, keys + count + kBlock, highest);
  for (int level = 1; (kBlock << (level - 1)) < count; ++level) {
    // Levels wider than a block go three at a time, after the odd ones out.
    const int odd = (level - 1) % 3 + 1;
    const int64_t span = int64_t{kBlock} << level;
    if (odd == 1) merge_levels<1, true>(keys, count, span);
    if (odd == 2) merge_levels<2, true>(keys, count, span);
    if (odd == 3) merge_levels<3, true>(keys, count, span);
    for (int64_t rest = span >> odd; rest > kBlock; rest >>= 3) {
      merge_levels<3, false>(keys, count, rest);
    }
    for (Batch<Key>* block = keys; block < keys + count; block += kBlock) {
      run_network<kBlock, merger(kBlock, false)>([&](int i) -> Batch<Key>& { return block[i]; });
    }
  }
}

}  // namespace
}  // namespace onnx_ops::mode
