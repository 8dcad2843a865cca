// One tap's keys ascend with the windows, so finding them is a merge with the sites' keys. It goes
// a block of windows at a time: each site in the block's range is compared with all of them at
// once, for several taps along W. There is no hashing, no gather, and one unpredictable branch a
// block.
#include "sparse_neighbors/search.h"

#include <bit>

#include "core/simd.h"

namespace onnx_ops::sparse {
namespace {

constexpr int64_t kBlock = kIsa == Isa::kBaseline ? 8 : 16;
// Taps along W share a merge while the ranges of their keys mostly overlap.
constexpr int64_t kMostSharedDilation = 4;
constexpr int64_t kSkip = 32;

// The windows of one search. The last is repeated to fill its block.
struct Corners {
  alignas(64) uint64_t keys[kMostWindowsPerSearch];
  alignas(64) uint32_t low_halves[kMostWindowsPerSearch];
  int64_t count;
};

struct Merge {
  const uint64_t* keys;
  const int32_t* rows;
  int64_t site_count;
  // From a corner to the first tap, and on to the next.
  uint64_t offset;
  int64_t dilation;
  int64_t map_stride;
};

// Compares sites from `next` on, while they are below `end_key`. Returns where it stopped.
template <int kTaps, class Lane>
[[gnu::always_inline]] inline int64_t match_block(const Merge& merge, const Lane* corners,
                                                  int64_t next, uint64_t end_key, int32_t* map,
                                                  int64_t map_stride) {
  using Lanes = Batch<Lane>;
  constexpr int64_t kVectors = kBlock / Lanes::size;
  Lanes wanted[kTaps][kVectors], found[kTaps][kVectors];
  for (int tap = 0; tap < kTaps; ++tap) {
    const Lanes offset(static_cast<Lane>(merge.offset + tap * merge.dilation));
    for (int64_t v = 0; v < kVectors; ++v) {
      wanted[tap][v] = Lanes::load_aligned(corners + v * Lanes::size) + offset;
      found[tap][v] = Lanes(~Lane{0});
    }
  }
  for (; merge.keys[next] < end_key; ++next) {
    const Lanes key(static_cast<Lane>(merge.keys[next])), row(static_cast<Lane>(merge.rows[next]));
    for (int tap = 0; tap < kTaps; ++tap) {
      for (int64_t v = 0; v < kVectors; ++v) {
        found[tap][v] = xsimd::select(wanted[tap][v] == key, row, found[tap][v]);
      }
    }
  }
  for (int tap = 0; tap < kTaps; ++tap) {
    for (int64_t v = 0; v < kVectors; ++v) {
      found[tap][v].store_unaligned(reinterpret_cast<uint32_t*>(map) + tap * map_stride +
                                    v * Lanes::size);
    }
  }
  return next;
}

// Keys of taps in the padding before the grid are negative, and no site is below zero.
uint64_t at_least_zero(uint64_t key) { return static_cast<int64_t>(key) < 0 ? 0 : key; }

template <int kTaps>
void merge_taps(const Merge merge, const Corners& corners, int32_t* map) {
  const int64_t width = (kTaps - 1) * merge.dilation;
  int64_t next = 0;
  for (int64_t first = 0; first < corners.count; first += kBlock) {
    const uint64_t lowest = corners.keys[first] + merge.offset;
    const uint64_t highest = corners.keys[first + kBlock - 1] + merge.offset + width;
    const uint64_t begin_key = at_least_zero(lowest);
    const uint64_t end_key = static_cast<int64_t>(highest) < 0 ? 0 : highest + 1;
    for (int64_t step = kSkip;
         next + step < merge.site_count && merge.keys[next + step] < begin_key;) {
      next += step;
      step *= 2;
    }

    int32_t tail[kTaps * kBlock];
    const bool whole = first + kBlock <= corners.count;
    int32_t* out = whole ? map + first : tail;
    const int64_t stride = whole ? merge.map_stride : kBlock;
    // Half-width lanes tell keys apart unless the block's lie far from one another.
    const uint64_t behind = merge.keys[next] < begin_key ? begin_key - merge.keys[next] : 0;
    const int64_t stop =
        ((highest - lowest) | behind) < uint64_t{1} << 31
            ? match_block<kTaps>(merge, corners.low_halves + first, next, end_key, out, stride)
            : match_block<kTaps>(merge, corners.keys + first, next, end_key, out, stride);
    // The next block's first tap may want the last few sites again.
    next = std::max(next, stop - width);
    for (int tap = 0; !whole && tap < kTaps; ++tap) {
      std::copy_n(tail + tap * kBlock, corners.count - first, map + tap * merge.map_stride + first);
    }
  }
}

// Calls visit(column) for each entry but -1. Most are -1, so the others are found 64 at a time.
template <class Visit>
void for_present(const int32_t* entries, int64_t columns, Visit visit) {
  using Lanes = Batch<int32_t>;
  int64_t first = 0;
  for (; first + 64 <= columns; first += 64) {
    uint64_t present = 0;
    for (size_t i = 0; i < 64; i += Lanes::size) {
      present |= (Lanes::load_unaligned(entries + first + i) != Lanes(-1)).mask() << i;
    }
    for (; present != 0; present &= present - 1) visit(first + std::countr_zero(present));
  }
  for (; first < columns; ++first) {
    if (entries[first] != -1) visit(first);
  }
}

}  // namespace

template <>
void search_windows<kIsa>(const SearchPlan& plan, const Pairs& sites, const uint64_t* keys,
                          int64_t count, int32_t* map, int64_t map_stride) {
  Corners corners;
  corners.count = count;
  const int64_t padded = ceil_div(count, kBlock) * kBlock;
  std::fill(std::copy_n(keys, count, corners.keys), corners.keys + padded, keys[count - 1]);
  std::copy_n(corners.keys, padded, corners.low_halves);

  const auto& [depth, height, width] = plan.window.axes;
  const int64_t most_shared = width.dilation <= kMostSharedDilation ? 3 : 1;
  for (int64_t d = 0; d < depth.kernel; ++d) {
    for (int64_t h = 0; h < height.kernel; ++h) {
      for (int64_t w = 0, taps; w < width.kernel; w += taps, map += taps * map_stride) {
        taps = std::min(most_shared, width.kernel - w);
        const uint64_t offset =
            plan.tap_offset(1, d) + plan.tap_offset(2, h) + plan.tap_offset(3, w);
        const uint64_t* all = sites.keys.get();
        const int64_t start =
            std::lower_bound(all, all + sites.size(), at_least_zero(keys[0] + offset)) - all;
        const Merge merge{all + start, sites.rows.get() + start, sites.size() - start,
                          offset,      width.dilation,           map_stride};
        (taps == 3   ? merge_taps<3>
         : taps == 2 ? merge_taps<2>
                     : merge_taps<1>)(merge, corners, map);
      }
    }
  }
}

template <>
void invert_tap<kIsa>(const InversePlan& plan, int64_t tap, const int32_t* entries,
                      int32_t* inverse) {
  const int64_t rows = plan.rows, columns = plan.columns;
  std::fill_n(inverse, rows, -1);
  const auto place = [=](int64_t column) {
    const int32_t row = entries[column];
    if (row < 0 || row >= rows) {
      fail("neighbors[", tap, ", ", column, "] is ", row, ", but indices has ", rows,
           " rows; pass the indices that the map was built from");
    }
    if (inverse[row] != -1) {
      fail("neighbors[", tap, ", ", inverse[row], "] and neighbors[", tap, ", ", column,
           "] are both ", row, ", so the map has no inverse");
    }
    inverse[row] = static_cast<int32_t>(column);
  };
  for_present(entries, columns, place);
}

template <>
void reorder_tap<kIsa>(const int32_t* rows, int64_t count, int32_t* entries, int32_t* spare) {
  // Each stretch is cleared while it is in the cache.
  constexpr int64_t kStretch = 1024;
  int32_t* next = spare;
  for (int64_t first = 0; first < count; first += kStretch) {
    const int64_t length = std::min(kStretch, count - first);
    for_present(entries + first, length, [&](int64_t i) {
      *next++ = rows[first + i];
      *next++ = entries[first + i];
    });
    std::fill_n(entries + first, length, -1);
  }
  for (; spare < next; spare += 2) entries[spare[0]] = spare[1];
}

}  // namespace onnx_ops::sparse
