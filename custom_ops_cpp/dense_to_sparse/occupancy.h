// Finding the cells of a dense tensor that are not zero.
#pragma once

#include "core/isa.h"
#include "dense_to_sparse/plan.h"

namespace onnx_ops::sparse {

// Sets bit i % 64 of words[i / 64] if cell i of `count` is occupied, and returns how many are.
template <Isa>
int64_t mark_occupied(const FromDensePlan& plan, const std::byte* cells, int64_t count,
                      uint64_t* words);

}  // namespace onnx_ops::sparse
