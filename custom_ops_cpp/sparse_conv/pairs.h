// Turns one tap of a neighbour map into the pairs of rows that exist. For `tile.simd.cc` alone.
#pragma once

#include <algorithm>
#include <cstring>

#include "matmul/multiply.h"
#include "sparse_conv/tile.h"

namespace onnx_ops::sparse_conv {
namespace {

using matmul::kLine, matmul::kLookAhead, matmul::Pair;
using Entries = Batch<int32_t>;

struct Pairs {
  int count;
  // Another kLookAhead follow the last one, for prefetching alone.
  Pair items[kMaxTileRows + kLookAhead];
};

struct Tile {
  int64_t begin;
  int size;
  // [size, stride]
  float* sums;
  int64_t stride;
};

// For each mask of eight rows, which of them are set, and how many.
struct SetBits {
  uint16_t positions[256][8];
  uint8_t counts[256];
};

constexpr SetBits kSetBits = [] {
  SetBits table{};
  for (int mask = 0; mask < 256; ++mask) {
    for (uint16_t bit = 0; bit < 8; ++bit) {
      if (mask >> bit & 1) table.positions[mask][table.counts[mask]++] = bit;
    }
  }
  return table;
}();

// Lists the rows that have a neighbour. Returns their count, or -1 if an entry is not valid.
int list_rows(const Plan& plan, const int32_t* neighbors, int size, uint16_t* rows) {
  const Entries absent(-1),
      last(static_cast<int32_t>(std::min<int64_t>(plan.in_rows - 1, INT32_MAX)));
  Entries::batch_bool_type outside(false);
  int count = 0, row = 0;
  for (; row + kLine <= size; row += kLine) {
    uint64_t present = 0;
    for (int lane = 0; lane < kLine; lane += Entries::size) {
      const Entries entries = Entries::load_unaligned(neighbors + row + lane);
      outside = outside | (entries < absent) | (entries > last);
      present |= (entries > absent).mask() << lane;
    }
    for (int half = 0; half < kLine; half += 8) {
      const auto mask = static_cast<uint8_t>(present >> half);
      uint64_t words[2];
      std::memcpy(words, kSetBits.positions[mask], sizeof words);
      for (uint64_t& word : words) word += uint64_t{0x0001000100010001} * (row + half);
      std::memcpy(rows + count, words, sizeof words);
      count += kSetBits.counts[mask];
    }
  }
  bool valid = xsimd::none(outside);
  for (; row < size; ++row) {
    valid &= is_valid_neighbor(plan, neighbors[row]);
    rows[count] = static_cast<uint16_t>(row);
    count += neighbors[row] >= 0;
  }
  return valid ? count : -1;
}

void list_pairs(const Operands& operands, const Tile& tile, int64_t tap, Pairs& pairs) {
  const Plan& plan = operands.plan;
  const int32_t* neighbors = operands.neighbors + tap * plan.out_rows + tile.begin;
  uint16_t rows[kMaxTileRows];
  const int count = list_rows(plan, neighbors, tile.size, rows);
  if (count < 0) {
    int row = 0;
    while (is_valid_neighbor(plan, neighbors[row])) ++row;
    fail_on_neighbor(plan, tap, tile.begin + row, neighbors[row]);
  }
  if (tap + 1 < plan.filter.taps) {
    for (int row = 0; row < tile.size; row += kLine) {
      __builtin_prefetch(neighbors + plan.out_rows + row);
    }
  }
  for (int i = 0; i < count; ++i) {
    pairs.items[i] = {operands.values + neighbors[rows[i]] * plan.filter.in_channels,
                      tile.sums + rows[i] * tile.stride};
  }
  std::fill_n(pairs.items + count, kLookAhead, Pair{operands.values, tile.sums});
  pairs.count = count;
}

}  // namespace
}  // namespace onnx_ops::sparse_conv
