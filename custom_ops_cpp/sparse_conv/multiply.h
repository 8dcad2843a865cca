// The register-blocked gather-multiply. For `tile.simd.cc` alone.
#pragma once

#include <array>
#include <utility>

#include "core/simd.h"

namespace onnx_ops::sparse_conv {
namespace {

using Floats = Batch<float>;
constexpr int kLanes = Floats::size;

// A block of sums is rows x vectors, and leaves registers over for a row of weights and an input.
#if defined(__AVX512BW__)
constexpr int kPanelVectors = 4;
constexpr int block_rows(int vectors) { return vectors == 4 ? 6 : 8; }
#elif defined(__AVX2__)
constexpr int kPanelVectors = 2;
constexpr int block_rows(int vectors) { return vectors == 2 ? 6 : 8; }
#elif defined(__aarch64__)
constexpr int kPanelVectors = 4;
constexpr int block_rows(int vectors) { return vectors >= 3 ? 5 : 8; }
#else
constexpr int kPanelVectors = 4;
constexpr int block_rows(int vectors) { return vectors >= 3 ? 2 : 4; }
#endif

// One tap, on some input channels and one panel of output channels.
struct Product {
  // The tile's rows that have a neighbour under this tap, and the tile's part of the map.
  const uint16_t* rows;
  int count;
  const int32_t* neighbors;

  const float* values;
  int64_t values_stride;
  // [depth, panel width]
  const float* weights;
  int64_t depth;
  float* sums;
  int64_t sums_stride;
};

template <int kRows, int kVectors>
[[gnu::always_inline]] inline void multiply_block(const Product& product, const uint16_t* rows) {
  const float* inputs[kRows];
  Floats sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) {
    inputs[r] = product.values + product.neighbors[rows[r]] * product.values_stride;
    const float* row = product.sums + rows[r] * product.sums_stride;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) sums[r][v] = Floats::load_aligned(row + v * kLanes);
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
    float* row = product.sums + rows[r] * product.sums_stride;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) sums[r][v].store_aligned(row + v * kLanes);
  }
}

template <int kRows, int kVectors>
void multiply_last_rows(const Product& product, const uint16_t* rows, int count) {
  if constexpr (kRows > 0) {
    if (count == kRows) return multiply_block<kRows, kVectors>(product, rows);
    multiply_last_rows<kRows - 1, kVectors>(product, rows, count);
  }
}

// By value: a vector store may alias anything that a reference could reach.
template <int kVectors>
[[gnu::noinline]] void multiply_panel(const Product product) {
  constexpr int kRows = block_rows(kVectors);
  int done = 0;
  for (; done + kRows <= product.count; done += kRows) {
    multiply_block<kRows, kVectors>(product, product.rows + done);
  }
  multiply_last_rows<kRows - 1, kVectors>(product, product.rows + done, product.count - done);
}

template <int kVectors = kPanelVectors>
void multiply(const Product& product, int64_t vectors) {
  if constexpr (kVectors > 0) {
    if (vectors == kVectors) return multiply_panel<kVectors>(product);
    multiply<kVectors - 1>(product, vectors);
  }
}

}  // namespace
}  // namespace onnx_ops::sparse_conv
