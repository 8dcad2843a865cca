#include "sparse/keys.h"

#include <algorithm>
#include <limits>

#include "core/simd.h"

namespace onnx_ops::sparse {
namespace {

template <class Index>
bool all_inside(const Index* indices, int64_t count, const Grid& grid) {
  Index last[4];
  for (int axis = 0; axis < 4; ++axis) {
    last[axis] = std::min<int64_t>(grid.size[axis] - 1, std::numeric_limits<Index>::max());
  }
  // The sign bit is set by a negative coordinate, and by one past the last.
  using Bits = std::make_unsigned_t<Index>;
  Bits signs = 0;
  for (int64_t row = 0; row < count; ++row) {
    for (int axis = 0; axis < 4; ++axis) {
      const Bits coordinate = indices[4 * row + axis];
      signs |= coordinate | (last[axis] - coordinate);
    }
  }
  return static_cast<Index>(signs) >= 0;
}

template <class Index>
void unpack(const uint64_t* keys, int64_t count, KeyLayout layout, Index* __restrict indices) {
  for (int64_t row = 0; row < count; ++row) {
    for (int axis = 0; axis < 4; ++axis) {
      indices[4 * row + axis] = static_cast<Index>(layout.coordinate(keys[row], axis));
    }
  }
}

}  // namespace

template <>
void check_sites<kIsa>(const Sites& sites, const Grid& grid, int64_t begin, int64_t end) {
  sites.visit([&](const auto* indices) {
    if (all_inside(indices + 4 * begin, end - begin, grid)) return;
    for (int64_t row = begin; row < end; ++row) {
      const auto* site = indices + 4 * row;
      if (!grid.holds(site)) fail_outside(sites.name, row, Shape(site, site + 4), grid);
    }
  });
}

template <>
bool pack_sites<kIsa>(const Sites& sites, const KeyLayout& layout, int64_t begin, int64_t end,
                      uint64_t* keys) {
  sites.visit([=](const auto* indices) {
    for (int64_t row = begin; row < end; ++row) keys[row - begin] = layout.key(indices + 4 * row);
  });
  uint64_t signs = 0;
  for (int64_t i = 1; i < end - begin; ++i) signs |= keys[i] - keys[i - 1] - 1;
  return static_cast<int64_t>(signs) >= 0;
}

template <>
void unpack_sites<kIsa>(const uint64_t* keys, int64_t count, const KeyLayout& layout,
                        DType index_type, void* indices, int64_t first) {
  IndexTypes::dispatch(index_type, [&]<DType kType>() {
    unpack(keys, count, layout, static_cast<BitsOf<kType>*>(indices) + 4 * first);
  });
}

}  // namespace onnx_ops::sparse
