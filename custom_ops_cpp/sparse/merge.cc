#include "sparse/merge.h"

#include <numeric>

namespace onnx_ops::sparse {
namespace {

// A place in each of the two lists.
struct Cut {
  int64_t a, b;
};

// Returns the number of distinct keys.
int64_t merge_part(const uint64_t* __restrict keys, Cut begin, Cut end, uint64_t* __restrict out,
                   int32_t* __restrict rows) {
  auto [a, b] = begin;
  int64_t count = 0, groups = 0;
  // Tensors often have the same sites, and this loop waits for no comparison.
  for (; a < end.a && b < end.b && keys[a] == keys[b]; ++groups) {
    out[count] = out[count + 1] = keys[a];
    rows[count++] = static_cast<int32_t>(a++);
    rows[count++] = static_cast<int32_t>(b++);
  }
  // The second pair is overwritten unless the keys are equal, so there is no branch.
  for (; a < end.a && b < end.b; ++groups) {
    const int64_t from_a = keys[a] <= keys[b], from_b = keys[b] <= keys[a];
    out[count] = out[count + 1] = std::min(keys[a], keys[b]);
    rows[count] = static_cast<int32_t>(b + ((a - b) & -from_a));
    rows[count + 1] = static_cast<int32_t>(b);
    count += from_a + from_b;
    a += from_a;
    b += from_b;
  }
  const int64_t first = a < end.a ? a : b, rest = (end.a - a) + (end.b - b);
  std::copy_n(keys + first, rest, out + count);
  std::iota(rows + count, rows + count + rest, static_cast<int32_t>(first));
  return groups + rest;
}

}  // namespace

Pairs merge_keys(Context& context, const uint64_t* keys, int64_t middle, int64_t total) {
  // Keys at even steps through both lists bound the size of a part, however the lists interleave.
  std::vector<uint64_t> bounds = {0, UINT64_MAX};
  const int64_t step = items_per_part(total, 1);
  for (int64_t i = step; i < total; i += step) bounds.push_back(keys[i]);
  std::ranges::sort(bounds);
  std::vector<Cut> cuts;
  for (uint64_t bound : bounds) {
    cuts.push_back({std::lower_bound(keys, keys + middle, bound) - keys,
                    std::lower_bound(keys + middle, keys + total, bound) - keys});
  }

  Pairs merged(context, total);
  std::vector<Part> parts(cuts.size() - 1);
  context.parallel_for(std::ssize(parts), [&](int64_t i) {
    const auto place = [&](Cut cut) { return cut.a + cut.b - middle; };
    Part& part = parts[i] = {place(cuts[i]), place(cuts[i + 1])};
    part.groups = merge_part(keys, cuts[i], cuts[i + 1], merged.keys.get() + part.begin,
                             merged.rows.get() + part.begin);
  });
  merged.set_sorted_parts(std::move(parts));
  return merged;
}

}  // namespace onnx_ops::sparse
