#include "sparse_conv/plan.h"

#include <algorithm>

namespace onnx_ops::sparse_conv {

Signature signature() {
  const Port real{0}, optional_real{.type_group = 0, .optional = true}, map{1}, indices{2};
  return {"SparseConv",
          {{DType::kFloat32}, {DType::kInt32}, {DType::kInt32, DType::kInt64}},
          {real, map, real, optional_real, optional_real, indices},
          {real}};
}

Activation activation_of(const Node& node) {
  const std::string name = node.text("activation").value_or("none");
  if (name != "none" && name != "relu") fail("activation is '", name, "'; use 'none' or 'relu'");
  return name == "relu" ? Activation::kRelu : Activation::kNone;
}

Filter filter_of(const Tensor& weight) {
  const Shape& shape = weight.shape;
  if (weight.rank() != 5 || std::count(shape.begin(), shape.end(), 0) > 0) {
    fail("weight has shape ", shape, "; give [kD, kH, kW, Cin, Cout], with no size of 0");
  }
  return {shape[0] * shape[1] * shape[2], shape[3], shape[4]};
}

Plan make_plan(const Inputs& inputs) {
  const auto& [values, neighbors, weight, bias, residual, indices] = inputs;
  const Filter filter = filter_of(weight);
  if (values.rank() != 2 || values.shape[1] != filter.in_channels) {
    fail("values has shape ", values.shape, ", but weight ", weight.shape, " takes [nnz, ",
         filter.in_channels, "]");
  }
  if (indices.shape != Shape{values.shape[0], 4}) {
    fail("indices has shape ", indices.shape, ", but values has ", values.shape[0], " rows; give [",
         values.shape[0], ", 4]");
  }
  if (neighbors.rank() != 2 || neighbors.shape[0] != filter.taps) {
    fail("neighbors has shape ", neighbors.shape, ", but weight ", weight.shape, " takes [",
         filter.taps, ", output rows]; build the map with the same kernel");
  }
  if (bias && bias->shape != Shape{filter.out_channels}) {
    fail("bias has shape ", bias->shape, "; give [", filter.out_channels, "]");
  }
  const Shape out_shape{neighbors.shape[1], filter.out_channels};
  if (residual && residual->shape != out_shape) {
    fail("residual has shape ", residual->shape, "; give the output's, ", out_shape);
  }
  return {filter, values.shape[0], neighbors.shape[1]};
}

void fail_on_neighbor(const Plan& plan, int64_t tap, int64_t row, int32_t neighbor) {
  fail("neighbors[", tap, ", ", row, "] is ", neighbor, ", but values has ", plan.in_rows,
       " rows; an entry must be one of those rows, or -1");
}

}  // namespace onnx_ops::sparse_conv
