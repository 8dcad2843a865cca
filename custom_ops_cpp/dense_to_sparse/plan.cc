#include "dense_to_sparse/plan.h"

namespace onnx_ops::sparse {

Signature from_dense_signature() {
  return {"DenseToSparse", {ValueTypes::list(), {DType::kInt64}}, {{0}}, {{1}, {0}}};
}

FromDensePlan plan_from_dense(const Tensor& dense) {
  const Shape& shape = dense.shape;
  if (dense.rank() != 5) fail("dense must have shape [N, D, H, W, C], got ", shape);
  const Grid grid{{shape[0], shape[1], shape[2], shape[3]}};
  const auto element_bytes = static_cast<int64_t>(size_of(dense.type));
  uint64_t signs = 0;
  for (int64_t end = element_bytes; is_float(dense.type) && end <= 8; end += element_bytes) {
    signs |= uint64_t{1} << (8 * end - 1);
  }
  const int64_t cells = shape[4] == 0 ? 0 : checked_product(grid.size, "the grid's size");
  return {grid, shape[4], checked_mul(shape[4], element_bytes, "a row's size"), cells, ~signs};
}

}  // namespace onnx_ops::sparse
