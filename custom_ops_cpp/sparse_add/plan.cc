#include "sparse_add/plan.h"

namespace onnx_ops::sparse {

Signature add_signature() {
  return {"SparseAdd",
          {IndexTypes::list(), {DType::kFloat32}, {DType::kInt64}},
          {{0}, {1}, {0}, {1}, {.type_group = 2, .on_host = true}},
          {{0}, {1}}};
}

AddPlan plan_add(const Tensor& a_indices, const Tensor& a_values, const Tensor& b_indices,
                 const Tensor& b_values, const Tensor& shape) {
  const Sites a = read_sites(a_indices, "a_indices"), b = read_sites(b_indices, "b_indices");
  const int64_t channels = read_channels(a_values, a, "a_values");
  if (read_channels(b_values, b, "b_values") != channels) {
    fail("a_values and b_values must have the same channels, got shapes ", a_values.shape, " and ",
         b_values.shape);
  }
  const Grid grid = read_grid(shape);
  return {grid, key_layout(grid, "the shape"), a, b, channels};
}

}  // namespace onnx_ops::sparse
