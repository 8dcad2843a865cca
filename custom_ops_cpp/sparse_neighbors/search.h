// The inner loops of the neighbour maps.
#pragma once

#include "core/isa.h"
#include "sparse/sort.h"
#include "sparse_neighbors/plan.h"

namespace onnx_ops::sparse {

constexpr int64_t kMostWindowsPerSearch = 1024;

// Fills `count` columns of a map whose rows are `map_stride` apart. `corners` are the ascending
// keys of the windows' unpadded corners; `sites` are sorted and distinct, and end in a sentinel.
template <Isa>
void search_windows(const SearchPlan& plan, const Pairs& sites, const uint64_t* corners,
                    int64_t count, int32_t* map, int64_t map_stride);

// Turns round one tap's row of a map, and fails on an entry that does not fit.
template <Isa>
void invert_tap(const InversePlan& plan, int64_t tap, const int32_t* entries, int32_t* inverse);

// Moves entry i of one tap's row to column rows[i]. `spare` has room for 2 * count numbers.
template <Isa>
void reorder_tap(const int32_t* rows, int64_t count, int32_t* entries, int32_t* spare);

}  // namespace onnx_ops::sparse
