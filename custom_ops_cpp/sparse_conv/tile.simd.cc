#include "sparse_conv/tile.h"

#include <algorithm>

#include "sparse_conv/multiply.h"

namespace onnx_ops::sparse_conv {
namespace {

constexpr int64_t kPanelWidth = kPanelVectors * kLanes;
// The input channels whose weights, for one panel, fit the L1 cache.
constexpr int64_t kPanelDepth = 128;

void start_sums(const Operands& operands, const Tile tile) {
  std::fill_n(tile.sums, tile.stride, 0.0f);
  if (operands.bias) std::copy_n(operands.bias, operands.plan.filter.out_channels, tile.sums);
  for (int row = 1; row < tile.size; ++row) {
    for (int64_t column = 0; column < tile.stride; column += kLanes) {
      Floats::load_aligned(tile.sums + column)
          .store_aligned(tile.sums + row * tile.stride + column);
    }
  }
}

void add_tap(const Operands& operands, const Tile& tile, int64_t tap, const Pairs& pairs,
             OutputPrefetch& prefetch) {
  const int64_t in_channels = operands.plan.filter.in_channels;
  for (int64_t column = 0; column < tile.stride; column += kPanelWidth) {
    const int64_t width = std::min(kPanelWidth, tile.stride - column);
    const float* panel = operands.packed_weight + (tap * tile.stride + column) * in_channels;
    for (int64_t k = 0; k < in_channels; k += kPanelDepth) {
      const int64_t depth = std::min(kPanelDepth, in_channels - k);
      multiply({pairs.items, pairs.count, panel + k * width, k, depth, column}, width / kLanes,
               prefetch);
    }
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

void finish_sums(const Operands& operands, const Tile& tile) {
  const bool relu = operands.activation == Activation::kRelu;
  const auto finish = operands.residual ? (relu ? finish_run<true, true> : finish_run<true, false>)
                      : relu            ? finish_run<false, true>
                                        : finish_run<false, false>;
  const int64_t channels = operands.plan.filter.out_channels;
  const int rows_per_run = channels == tile.stride ? tile.size : 1;
  for (int row = 0; row < tile.size; row += rows_per_run) {
    finish(tile.sums + row * tile.stride, operands.residual, (tile.begin + row) * channels,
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
  const Filter& filter = operands.plan.filter;
  const Tile tile{begin, static_cast<int>(end - begin), sums, padded_channels<kIsa>(filter)};
  OutputPrefetch prefetch{operands.out, operands.residual, begin * filter.out_channels,
                          end * filter.out_channels};
  start_sums(operands, tile);

  // Pairs are listed one tap early, so that prefetching runs on from each tap into the next.
  Pairs lists[2];
  list_pairs(operands, tile, 0, lists[0]);
  for (int64_t tap = 0; tap < filter.taps; ++tap) {
    Pairs& pairs = lists[tap % 2];
    if (tap + 1 < filter.taps) {
      Pairs& next = lists[1 - tap % 2];
      list_pairs(operands, tile, tap + 1, next);
      std::copy_n(next.items, kLookAhead, pairs.items + pairs.count);
    }
    if (pairs.count > 0) add_tap(operands, tile, tap, pairs, prefetch);
  }
  finish_sums(operands, tile);
}

}  // namespace onnx_ops::sparse_conv
