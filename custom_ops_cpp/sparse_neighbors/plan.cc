#include "sparse_neighbors/plan.h"

namespace onnx_ops::sparse {
namespace {

constexpr Port kIndices{0}, kNeighbors{1}, kShape{.type_group = 2, .on_host = true};

}  // namespace

Signature submanifold_signature() {
  return {"SubmanifoldNeighbors",
          {IndexTypes::list(), {DType::kInt32}, {DType::kInt64}},
          {kIndices, kShape},
          {kNeighbors}};
}

Signature strided_signature() {
  Signature signature = submanifold_signature();
  signature.name = "StridedNeighbors";
  signature.outputs = {kIndices, kNeighbors};
  return signature;
}

Signature inverse_signature() {
  return {"InverseNeighbors",
          {IndexTypes::list(), {DType::kInt32}},
          {kNeighbors, kIndices},
          {kNeighbors}};
}

SearchPlan plan_search(const Window& window, const Tensor& indices, const Tensor& shape) {
  const Grid grid = read_grid(shape);
  const KeyLayout layout = key_layout(padded_grid(window, grid), "the padded shape");
  return {window, grid, read_sites(indices), layout, count_taps(window)};
}

InversePlan plan_inverse(const Tensor& neighbors, const Tensor& indices) {
  if (neighbors.rank() != 2 || neighbors.shape[0] > kMaxTaps || neighbors.shape[1] > kMaxRows) {
    fail("neighbors must have shape [taps, rows], with at most ", kMaxTaps, " taps and ", kMaxRows,
         " rows, got ", neighbors.shape);
  }
  return {neighbors.shape[0], neighbors.shape[1], read_sites(indices).count};
}

}  // namespace onnx_ops::sparse
