#include "sparse/sorted_sites.h"

#include <atomic>
#include <numeric>

#include "sparse/keys.h"
#include "sparse/merge.h"

namespace onnx_ops::sparse {

SortedSites sort_sites(Context& context, std::initializer_list<Sites> tensors, const Grid& grid,
                       const KeyLayout& layout) {
  int64_t total = 0;
  for (const Sites& sites : tensors) total += sites.count;
  if (total > kMaxRows) fail("the inputs have ", total, " rows in all; the limit is ", kMaxRows);
  Pairs pairs(context, total);
  const int64_t grain = items_per_part(total, 1);
  std::atomic<bool> reordered = false;
  for (const Sites& sites : tensors) {
    const int64_t offset = pairs.size();
    context.parallel_ranges(sites.count, grain, [&](int64_t begin, int64_t end) {
      dispatch(context.isa(), [&]<Isa isa>() {
        check_sites<isa>(sites, grid, begin, end);
        if (!pack_sites<isa>(sites, layout, begin, end, &pairs.keys[offset + begin])) {
          reordered = true;
        }
      });
      int32_t* rows = pairs.rows.get() + offset;
      std::iota(rows + begin, rows + end, static_cast<int32_t>(offset + begin));
    });
    for (int64_t begin = offset; begin < offset + sites.count; begin += grain) {
      const int64_t size = std::min(grain, offset + sites.count - begin);
      pairs.parts.push_back({begin, begin + size, begin, size});
      if (begin > offset && pairs.keys[begin - 1] >= pairs.keys[begin]) reordered = true;
    }
  }
  if (reordered) {
    sort_pairs(context, pairs, layout.bits, total);
  } else if (tensors.size() == 2) {
    pairs = merge_keys(context, pairs.keys.get(), tensors.begin()->count, total);
  }
  pairs.keys[total] = UINT64_MAX;
  return {std::move(pairs), reordered};
}

void refuse_duplicates(const Pairs& sorted, const KeyLayout& layout) {
  if (sorted.groups() == sorted.size()) return;
  const uint64_t* keys = sorted.keys.get();
  const int64_t first = std::adjacent_find(keys, keys + sorted.size()) - keys;
  Shape site;
  for (int axis = 0; axis < 4; ++axis) site.push_back(layout.coordinate(keys[first], axis));
  fail("rows ", sorted.rows[first], " and ", sorted.rows[first + 1],
       " of indices are duplicates, both ", site, "; merge them into one site");
}

void write_indices(Isa isa, Pairs& sorted, const Part& part, const KeyLayout& layout,
                   DType index_type, void* indices) {
  const uint64_t* keys = distinct_keys(sorted, part).data();
  dispatch(isa, [&]<Isa chosen>() {
    unpack_sites<chosen>(keys, part.groups, layout, index_type, indices, part.first_group);
  });
}

}  // namespace onnx_ops::sparse
