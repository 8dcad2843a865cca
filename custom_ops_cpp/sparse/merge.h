// The quick way to sort two tensors' sites together, when each is sorted already.
#pragma once

#include "sparse/sort.h"

namespace onnx_ops::sparse {

// Keys [0, middle) and [middle, total) each ascend strictly, and key i is row i's. The result is
// what `sort_pairs` would give.
Pairs merge_keys(Context& context, const uint64_t* keys, int64_t middle, int64_t total);

}  // namespace onnx_ops::sparse
