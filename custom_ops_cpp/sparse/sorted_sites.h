// A sparse tensor's sites, checked and sorted on the CPU.
#pragma once

#include <initializer_list>

#include "sparse/sites.h"
#include "sparse/sort.h"

namespace onnx_ops::sparse {

struct SortedSites {
  // The key after the last is UINT64_MAX.
  Pairs pairs;
  // False if each tensor's rows were already sorted and distinct.
  bool reordered;
};

// Takes one tensor or two. The second's rows are numbered on from the first's.
SortedSites sort_sites(Context& context, std::initializer_list<Sites> tensors, const Grid& grid,
                       const KeyLayout& layout);

// Fails, naming two rows, if a site occurs twice.
void refuse_duplicates(const Pairs& sorted, const KeyLayout& layout);

// Writes the distinct keys of a sorted part to their rows of `indices`, and uses its keys up.
void write_indices(Isa isa, Pairs& sorted, const Part& part, const KeyLayout& layout,
                   DType index_type, void* indices);

}  // namespace onnx_ops::sparse
