// SparseAdd's signature and validation. Device-free.
#pragma once

#include "core/operator.h"
#include "sparse/sites.h"

namespace onnx_ops::sparse {

Signature add_signature();

struct AddPlan {
  Grid grid;
  KeyLayout layout;
  Sites a, b;
  int64_t channels;
};

AddPlan plan_add(const Tensor& a_indices, const Tensor& a_values, const Tensor& b_indices,
                 const Tensor& b_values, const Tensor& shape);

}  // namespace onnx_ops::sparse
