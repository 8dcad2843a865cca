#include "sparse_conv/tile.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sparse_conv/multiply.h"

namespace onnx_ops::sparse_conv {
namespace {

using Entries = Batch<int32_t>;

constexpr int64_t kPanelWidth = kPanelVectors * kLanes;
// The input channels whose weights, for one panel, fit the L1 cache.
constexpr int64_t kPanelDepth = 128;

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
  constexpr int kStep = 16;
  const Entries absent(-1),
      last(static_cast<int32_t>(std::min<int64_t>(plan.in_rows - 1, INT32_MAX)));
  Entries::batch_bool_type outside(false);
  int count = 0, row = 0;
  for (; row + kStep <= size; row += kStep) {
    uint64_t present = 0;
    for (int lane = 0; lane < kStep; lane += kLanes) {
      const Entries entries = Entries::load_unaligned(neighbors + row + lane);
      outside = outside | (entries < absent) | (entries > last);
      present |= (entries > absent).mask() << lane;
    }
    for (int half = 0; half < kStep; half += 8) {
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

void start_sums(const Operands& operands, int size, int64_t padded, float* sums) {
  std::fill_n(sums, padded, 0.0f);
  if (operands.bias) std::copy_n(operands.bias, operands.plan.filter.out_channels, sums);
  for (int64_t column = 0; column < padded; column += kLanes) {
    const Floats first = Floats::load_aligned(sums + column);
    for (int row = 1; row < size; ++row) first.store_aligned(sums + row * padded + column);
  }
}

template <bool kResidual, bool kRelu>
void finish_run(const float* __restrict sums, const float* __restrict residual, int64_t offset,
                int64_t count, float* __restrict out) {
  for (int64_t i = 0; i < count; ++i) {
    float sum = sums[i];
    if constexpr (kResidual) sum += residual[offset + i];
    // NaN stays, as in ONNX's Relu.
    out[offset + i] = kRelu && sum < 0 ? 0 : sum;
  }
}

void finish_sums(const Operands& operands, int64_t begin, int size, int64_t padded,
                 const float* sums) {
  const bool relu = operands.activation == Activation::kRelu;
  const auto finish = operands.residual ? (relu ? finish_run<true, true> : finish_run<true, false>)
                      : relu            ? finish_run<false, true>
                                        : finish_run<false, false>;
  const int64_t channels = operands.plan.filter.out_channels;
  const int rows_per_run = channels == padded ? size : 1;
  for (int row = 0; row < size; row += rows_per_run) {
    finish(sums + row * padded, operands.residual, (begin + row) * channels,
           rows_per_run * channels, operands.out);
  }
}

}  // namespace

template <>
int64_t padded_channels<kIsa>(const Filter& filter) {
  return ceil_div(filter.out_channels, kLanes) * kLanes;
}

template <>
void pack_tap<kIsa>(const Filter& filter, const float* matrix, float* packed) {
  const int64_t padded = padded_channels<kIsa>(filter);
  for (int64_t column = 0; column < padded; column += kPanelWidth) {
    const int64_t width = std::min(kPanelWidth, padded - column);
    const int64_t real = std::min(width, filter.out_channels - column);
    for (int64_t k = 0; k < filter.in_channels; ++k, packed += width) {
      std::copy_n(matrix + k * filter.out_channels + column, real, packed);
      std::fill(packed + real, packed + width, 0.0f);
    }
  }
}

template <>
void convolve_tile<kIsa>(const Operands& operands, int64_t begin, int64_t end, float* sums) {
  const Plan& plan = operands.plan;
  const int64_t in_channels = plan.filter.in_channels;
  const int64_t padded = padded_channels<kIsa>(plan.filter);
  const int size = static_cast<int>(end - begin);
  uint16_t rows[kMaxTileRows];

  start_sums(operands, size, padded, sums);
  for (int64_t tap = 0; tap < plan.filter.taps; ++tap) {
    const int32_t* neighbors = operands.neighbors + tap * plan.out_rows + begin;
    const int count = list_rows(plan, neighbors, size, rows);
    if (count < 0) {
      int row = 0;
      while (is_valid_neighbor(plan, neighbors[row])) ++row;
      fail_on_neighbor(plan, tap, begin + row, neighbors[row]);
    }
    if (tap + 1 < plan.filter.taps) {
      for (int row = 0; row < size; row += 16) __builtin_prefetch(neighbors + plan.out_rows + row);
    }
    if (count == 0) continue;
    for (int64_t column = 0; column < padded; column += kPanelWidth) {
      const int64_t width = std::min(kPanelWidth, padded - column);
      const float* panel = operands.packed_weight + (tap * padded + column) * in_channels;
      for (int64_t k = 0; k < in_channels; k += kPanelDepth) {
        multiply({rows, count, neighbors, operands.values + k, in_channels, panel + k * width,
                  std::min(kPanelDepth, in_channels - k), sums + column, padded},
                 width / kLanes);
      }
    }
  }
  finish_sums(operands, begin, size, padded, sums);
}

}  // namespace onnx_ops::sparse_conv
