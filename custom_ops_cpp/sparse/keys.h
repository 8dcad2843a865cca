// Between rows of `indices` and keys, on the CPU.
#pragma once

#include "core/isa.h"
#include "sparse/sites.h"

namespace onnx_ops::sparse {

// Fails on the first of rows [begin, end) that is outside the grid.
template <Isa>
void check_sites(const Sites& sites, const Grid& grid, int64_t begin, int64_t end);

// Writes the keys of rows [begin, end), and returns whether each is above the one before.
template <Isa>
bool pack_sites(const Sites& sites, const KeyLayout& layout, int64_t begin, int64_t end,
                uint64_t* keys);

// Writes `count` rows of `indices`, from row `first` on.
template <Isa>
void unpack_sites(const uint64_t* keys, int64_t count, const KeyLayout& layout, DType index_type,
                  void* indices, int64_t first);

}  // namespace onnx_ops::sparse
