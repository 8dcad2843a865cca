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
  // Each tap as `Tiling::pack` wrote it, aligned to 64 bytes.
  const float* packed_weight;
  // These two may be null.
  const float* bias;
  const float* residual;
  float* out;
};

// Computes output rows [begin, end). `sums` is room for the padded output channels of each.
template <Isa>
void convolve_tile(const Operands& operands, int64_t begin, int64_t end, float* sums);

}  // namespace onnx_ops::sparse_conv
