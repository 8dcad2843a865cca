// Maxima over rows of values, in the order that the plan defines. There is at least one channel.
#pragma once

#include "core/isa.h"
#include "sparse_pool/plan.h"

namespace onnx_ops::sparse {

// Writes one row of `out` for each run of equal keys: the maximum of those rows of `values`.
template <Isa>
void max_by_key(const PoolPlan& plan, const std::byte* values, const uint64_t* keys,
                const int32_t* rows, int64_t count, std::byte* out);

// Raises row targets[i] of `out` to row i of `values`.
template <Isa>
void max_into(const PoolPlan& plan, const std::byte* values, const uint64_t* targets, int64_t count,
              std::byte* out);

}  // namespace onnx_ops::sparse
