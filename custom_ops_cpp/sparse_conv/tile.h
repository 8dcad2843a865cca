// The vector code: one tile of output rows, whose sums stay in cache while the taps go by.
#pragma once

#include "sparse_conv/plan.h"

namespace onnx_ops::sparse_conv {

constexpr int64_t kMaxTileRows = 1024;

struct Operands {
  Plan plan;
  Activation activation;
  const float* values;
  const int32_t* neighbors;
  // Each tap as `pack_tap` wrote it, aligned to 64 bytes.
  const float* packed_weight;
  // These two may be null.
  const float* bias;
  const float* residual;
  float* out;
};

// The output channels, rounded up to whole vectors.
template <Isa>
int64_t padded_channels(const Filter& filter);

// Rewrites one [Cin, Cout] matrix as Cin * padded_channels floats, in the order they are read.
template <Isa>
void pack_tap(const Filter& filter, const float* matrix, float* packed);

// Computes output rows [begin, end). `sums` is room for padded_channels floats for each.
template <Isa>
void convolve_tile(const Operands& operands, int64_t begin, int64_t end, float* sums);

}  // namespace onnx_ops::sparse_conv
