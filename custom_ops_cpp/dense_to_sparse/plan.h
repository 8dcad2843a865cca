// DenseToSparse's signature and validation. Device-free.
#pragma once

#include "core/operator.h"
#include "sparse/sites.h"

namespace onnx_ops::sparse {

Signature from_dense_signature();

struct FromDensePlan {
  Grid grid;
  int64_t channels;
  int64_t row_bytes;
  // The cells to look at: none if there are no channels.
  int64_t cells;
  // The bits of 8 bytes of values that tell them from zero: all but the signs of floats.
  uint64_t significant_bits;
};

FromDensePlan plan_from_dense(const Tensor& dense);

}  // namespace onnx_ops::sparse
