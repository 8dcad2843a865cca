// The micro-kernel: adds rows of inputs, times packed weights, to rows of sums. The rows may lie
// anywhere. For `*.simd.cc` files alone.
#pragma once

#include <algorithm>

#include "core/simd.h"
#include "matmul/tiling.h"

namespace onnx_ops::matmul {
namespace {

using Floats = Batch<float>;
constexpr Tiling kTiling = tiling_for(kIsa);
constexpr int kLanes = Floats::size;
static_assert(kLanes == kTiling.lanes);

// Floats, or int32s, in a cache line.
constexpr int kLine = kCacheLine / sizeof(float);
// How many pairs ahead the inputs are prefetched.
constexpr int kLookAhead = 16;

// An input row, and the row of sums that it adds to.
struct Pair {
  const float* input;
  float* sums;
};

// Some input channels, and one panel of output channels.
struct Product {
  const Pair* pairs;
  int count;
  // [depth, panel width]
  const float* weights;
  int64_t first_input;
  int64_t depth;
  int64_t first_output;
};

// Draws a tile's output and residual into cache bit by bit, while the multiplies leave memory idle.
struct OutputPrefetch {
  const float* out;
  const float* residual;
  int64_t next;
  int64_t end;

  void step() {
    for (int lines = 0; lines < 2 && next < end; ++lines, next += kLine) {
      __builtin_prefetch(out + next, 1, 2);
      if (residual) __builtin_prefetch(residual + next, 0, 2);
    }
  }
};

template <int kRows, int kVectors>
[[gnu::always_inline]] inline void multiply_block(const Product& product, const Pair* pairs) {
  const float* inputs[kRows];
  Floats sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
    inputs[r] = pairs[r].input + product.first_input;
    const float* row = pairs[r].sums + product.first_output;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) sums[r][v] = Floats::load_aligned(row + v * kLanes);
  }

  // Later panels read the same inputs again.
  for (int64_t k = 0; product.first_output == 0 && k < product.depth; k += kLine) {
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
      __builtin_prefetch(pairs[r + kLookAhead].input + product.first_input + k);
    }
  }

  const float* weights = product.weights;
  int64_t k = 0;
  do {
    Floats columns[kVectors];
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) columns[v] = Floats::load_aligned(weights + v * kLanes);
#pragma GCC unroll 8
    for (int r = 0; r < kRows; ++r) {
      const Floats input(inputs[r][k]);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) sums[r][v] = xsimd::fma(input, columns[v], sums[r][v]);
    }
    weights += kVectors * kLanes;
  } while (++k < product.depth);

#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
    float* row = pairs[r].sums + product.first_output;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) sums[r][v].store_aligned(row + v * kLanes);
  }
}

template <int kRows, int kVectors>
void multiply_last_rows(const Product& product, const Pair* pairs, int count) {
  if constexpr (kRows > 0) {
    if (count == kRows) return multiply_block<kRows, kVectors>(product, pairs);
    multiply_last_rows<kRows - 1, kVectors>(product, pairs, count);
  }
}

// By value: a vector store may alias anything that a reference could reach.
template <int kVectors>
[[gnu::noinline]] void multiply_panel(const Product product, OutputPrefetch& prefetch) {
  constexpr int kRows = kTiling.block_rows[kVectors - 1];
  int done = 0;
  for (; done + kRows <= product.count; done += kRows) {
    prefetch.step();
    multiply_block<kRows, kVectors>(product, product.pairs + done);
  }
  multiply_last_rows<kRows - 1, kVectors>(product, product.pairs + done, product.count - done);
}

template <int kVectors = kTiling.panel_vectors>
void multiply_vectors(const Product& product, int64_t vectors, OutputPrefetch& prefetch) {
  if constexpr (kVectors > 0) {
    if (vectors == kVectors) return multiply_panel<kVectors>(product, prefetch);
    multiply_vectors<kVectors - 1>(product, vectors, prefetch);
  }
}

// `packed` is a [depth, columns] matrix as `Tiling::pack` wrote it, and `columns` is padded. It and
// the sums are aligned to a vector. Another kLookAhead pairs follow the last, for prefetching
// alone.
inline void multiply(const Pair* pairs, int count, const float* packed, int64_t depth,
                     int64_t columns, OutputPrefetch& prefetch) {
  for (int64_t column = 0; column < columns; column += kTiling.panel_width()) {
    const int64_t width = std::min(kTiling.panel_width(), columns - column);
    const float* panel = packed + column * depth;
    for (int64_t k = 0; k < depth; k += kTiling.panel_depth) {
      const int64_t part = std::min(kTiling.panel_depth, depth - k);
      multiply_vectors({pairs, count, panel + k * width, k, part, column}, width / kLanes,
                       prefetch);
    }
  }
}

}  // namespace
}  // namespace onnx_ops::matmul
