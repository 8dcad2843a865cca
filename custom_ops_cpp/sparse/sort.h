// A threaded, stable radix sort of (key, row) pairs.
#pragma once

#include <span>
#include <vector>

#include "core/context.h"

namespace onnx_ops::sparse {

// A range of the pairs: one task's work.
struct Part {
  int64_t begin = 0, end = 0;
  // Once sorted: how many distinct keys come before this part, and how many it holds.
  int64_t first_group = 0, groups = 0;

  int64_t size() const { return end - begin; }
};

struct Pairs {
  // Room for `capacity` pairs, and one more key for a sentinel.
  Pairs(Context& context, int64_t capacity)
      : keys(context.scratch<uint64_t>(capacity + 1)), rows(context.scratch<int32_t>(capacity)) {}

  // Drops the empty parts, and numbers the groups of the others.
  void set_sorted_parts(std::vector<Part> sorted);

  // Once sorted.
  int64_t size() const { return parts.empty() ? 0 : parts.back().end; }
  int64_t groups() const {
    return parts.empty() ? 0 : parts.back().first_group + parts.back().groups;
  }

  Scratch<uint64_t> keys;
  Scratch<int32_t> rows;
  std::vector<Part> parts;
};

// How many of `count` items one unsorted part should come from, if each makes `pairs_each` pairs.
int64_t items_per_part(int64_t count, int64_t pairs_each);

// Sorts by key, keeping the order of pairs with equal keys. The parts may have gaps between them
// before; after, they have none, no part is empty, and no key is in two. Keys are below
// 2^key_bits, and rows below `row_count`; there are fewer than 2^32 pairs.
void sort_pairs(Context& context, Pairs& pairs, int key_bits, int64_t row_count);

// Moves each distinct key of a sorted part to the part's front, and returns them.
std::span<uint64_t> distinct_keys(Pairs& pairs, const Part& part);

}  // namespace onnx_ops::sparse
