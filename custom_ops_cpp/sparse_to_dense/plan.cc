#include "sparse_to_dense/plan.h"

namespace onnx_ops::sparse {

Signature to_dense_signature() {
  return {"SparseToDense",
          {IndexTypes::list(), ValueTypes::list(), {DType::kInt64}},
          {{0}, {1}, {.type_group = 2, .on_host = true}},
          {{1}}};
}

bool read_channels_first(const Node& node) {
  const std::string format = node.text("data_format").value_or("NDHWC");
  if (format != "NDHWC" && format != "NCDHW") {
    fail("data_format must be NDHWC or NCDHW, got '", format, "'");
  }
  return format == "NCDHW";
}

ToDensePlan plan_to_dense(bool channels_first, const Tensor& indices, const Tensor& values,
                          const Tensor& shape) {
  const Sites sites = read_sites(indices);
  const int64_t channels = read_channels(values, sites);
  const Grid grid = read_grid(shape);
  Shape output_shape(grid.size, grid.size + 4);
  output_shape.insert(output_shape.begin() + (channels_first ? 1 : 4), channels);
  const char* what = "the dense tensor's size";
  const auto element_bytes = static_cast<int64_t>(size_of(values.type));
  const int64_t volume = checked_product(std::span(grid.size).subspan(1), what);
  const int64_t bytes = checked_mul(checked_product(output_shape, what), element_bytes, what);
  return {grid, sites, channels, element_bytes, channels_first, output_shape, volume, bytes};
}

}  // namespace onnx_ops::sparse
