// SparseToDense's signature, validation and output layout. Device-free.
#pragma once

#include "core/operator.h"
#include "sparse/sites.h"

namespace onnx_ops::sparse {

Signature to_dense_signature();

// From the attribute data_format: true for NCDHW, false for NDHWC.
bool read_channels_first(const Node& node);

struct ToDensePlan {
  Grid grid;
  Sites sites;
  int64_t channels;
  int64_t element_bytes;
  bool channels_first;
  Shape output_shape;
  // D * H * W.
  int64_t volume;
  int64_t output_bytes;
};

// Each back end checks the sites, and calls `fail_outside`.
ToDensePlan plan_to_dense(bool channels_first, const Tensor& indices, const Tensor& values,
                          const Tensor& shape);

}  // namespace onnx_ops::sparse
