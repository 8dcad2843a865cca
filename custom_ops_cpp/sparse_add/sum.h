// Sums over rows of two tensors' values.
#pragma once

#include "core/isa.h"
#include "sparse_add/plan.h"

namespace onnx_ops::sparse {

// Writes one row of `out` for each run of equal keys: the sum of its rows, in their order. The rows
// of `b` are numbered on from those of `a`.
template <Isa>
void sum_by_key(const AddPlan& plan, const float* a, const float* b, const uint64_t* keys,
                const int32_t* rows, int64_t count, float* out);

}  // namespace onnx_ops::sparse
