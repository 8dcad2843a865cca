// SparseConv: out[r] = activation(bias + sum over taps t of values[neighbors[t, r]] @ weight[t]
// + residual[r]), where a neighbour of -1 adds nothing.
#pragma once

#include <optional>

#include "core/operator.h"

namespace onnx_ops::sparse_conv {

enum Input : size_t { kValues, kNeighbors, kWeight, kBias, kResidual, kIndices };

enum class Activation { kNone, kRelu };

struct Inputs {
  Tensor values;
  Tensor neighbors;
  Tensor weight;
  std::optional<Tensor> bias;
  std::optional<Tensor> residual;
  // Only its shape is read.
  Tensor indices;
};

struct Filter {
  int64_t taps;
  int64_t in_channels;
  int64_t out_channels;
};

struct Plan {
  Filter filter;
  int64_t in_rows;
  int64_t out_rows;
};

Signature signature();

Activation activation_of(const Node& node);

Filter filter_of(const Tensor& weight);

Plan make_plan(const Inputs& inputs);

constexpr bool is_valid_neighbor(const Plan& plan, int32_t neighbor) {
  return neighbor >= -1 && neighbor < plan.in_rows;
}

[[noreturn]] void fail_on_neighbor(const Plan& plan, int64_t tap, int64_t row, int32_t neighbor);

}  // namespace onnx_ops::sparse_conv
