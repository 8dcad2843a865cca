#include "sparse_pool/plan.h"

namespace onnx_ops::sparse {

Signature pool_signature() {
  return {"SparseMaxPool3D",
          {IndexTypes::list(), ValueTypes::list(), {DType::kInt64}},
          {{0}, {1}, {.type_group = 2, .on_host = true}},
          {{0}, {1}}};
}

PoolPlan plan_pool(const Window& window, const Tensor& indices, const Tensor& values,
                   const Tensor& shape) {
  const Sites sites = read_sites(indices);
  const int64_t channels = read_channels(values, sites);
  return {place_window(window, read_grid(shape), sites), sites, values.type, channels};
}

}  // namespace onnx_ops::sparse
