// How a float32 matrix product is cut up on each instruction set, and the weights' layout for that.
#pragma once

#include <cstdint>

#include "core/isa.h"
#include "core/tensor.h"

namespace onnx_ops::matmul {

// One entry fixes the packer here and the micro-kernel in `multiply.h`, so the two always agree.
struct Tiling {
  // Floats in a vector.
  int lanes;
  // A panel is the output channels that one pass over the inputs computes.
  int panel_vectors;
  // The rows of sums held in registers, for a panel of 1, 2, ... vectors. That leaves registers
  // over for a row of weights and an input.
  int block_rows[4];
  // The input channels whose weights, for one panel, fit the L1 cache.
  int64_t panel_depth = 128;

  constexpr int64_t panel_width() const { return panel_vectors * lanes; }

  // Rounds up to whole vectors.
  constexpr int64_t padded(int64_t columns) const { return ceil_div(columns, lanes) * lanes; }

  // Rewrites a [depth, columns] matrix as depth * padded(columns) floats, a panel after a panel.
  void pack(const float* matrix, int64_t depth, int64_t columns, float* packed) const;
};

constexpr Tiling kSse2{4, 4, {4, 4, 2, 2}};
constexpr Tiling kNeon{4, 4, {8, 8, 5, 5}};
// In the order of `Isa`.
constexpr Tiling kTilings[] = {
    kBaselineIsNeon ? kNeon : kSse2,
    {8, 2, {8, 6}},
    {16, 4, {8, 8, 8, 6}},
};

constexpr const Tiling& tiling_for(Isa isa) { return kTilings[static_cast<int>(isa)]; }

}  // namespace onnx_ops::matmul
