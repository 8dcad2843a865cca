#include "sparse_conv/tile.h"

#include <algorithm>

#include "sparse_conv/pairs.h"

namespace onnx_ops::sparse_conv {
namespace {

using matmul::Floats, matmul::kLanes, matmul::kTiling;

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
void convolve_tile<kIsa>(const Operands& operands, int64_t begin, int64_t end, float* sums) {
  const Filter& filter = operands.plan.filter;
  const Tile tile{begin, static_cast<int>(end - begin), sums, kTiling.padded(filter.out_channels)};
  matmul::OutputPrefetch prefetch{operands.out, operands.residual, begin * filter.out_channels,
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
    if (pairs.count == 0) continue;
    const float* weights = operands.packed_weight + tap * filter.in_channels * tile.stride;
    matmul::multiply(pairs.items, pairs.count, weights, filter.in_channels, tile.stride, prefetch);
  }
  finish_sums(operands, tile);
}

}  // namespace onnx_ops::sparse_conv
