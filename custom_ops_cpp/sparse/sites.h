// The three tensors of a sparse operator, and the 64-bit keys that order its sites. Device-free.
#pragma once

#include "core/error.h"
#include "core/tensor.h"

namespace onnx_ops::sparse {

// Rows are numbered with int32, as in a neighbour map.
constexpr int64_t kMaxRows = INT32_MAX;
constexpr int64_t kMaxAxisSize = int64_t{1} << 62;
constexpr int kMaxKeyBits = 63;

using IndexTypes = Types<DType::kInt32, DType::kInt64>;
using ValueTypes = Types<DType::kFloat16, DType::kFloat32, DType::kFloat64, DType::kInt8>;

// (N, D, H, W).
struct Grid {
  int64_t size[4];

  template <class Index>
  constexpr bool holds(const Index* site) const {
    for (int axis = 0; axis < 4; ++axis) {
      if (site[axis] < 0 || site[axis] >= size[axis]) return false;
    }
    return true;
  }
};

// A view of `indices`: rows of (n, d, h, w).
struct Sites {
  const char* name;
  DType type;
  const void* data;
  int64_t count;

  // Calls function(const int32_t*) or function(const int64_t*).
  template <class Function>
  decltype(auto) visit(Function&& function) const {
    return IndexTypes::dispatch(
        type, [&]<DType kType>() { return function(static_cast<const BitsOf<kType>*>(data)); });
  }
};

// These check a tensor's shape. Only `read_grid` looks at the contents.
Grid read_grid(const Tensor& shape);
Sites read_sites(const Tensor& indices, const char* name = "indices");
int64_t read_channels(const Tensor& values, const Sites& sites, const char* name = "values");

void check_output_rows(int64_t count);

// `site` is the four coordinates of that row.
[[noreturn]] void fail_outside(const char* name, int64_t row, const Shape& site, const Grid& grid);

// A site's coordinates as bit fields of one key, so that keys sort as (n, d, h, w) does.
struct KeyLayout {
  int shift[4];
  uint64_t mask[4];
  int bits;

  constexpr uint64_t field(int axis, int64_t coordinate) const {
    return static_cast<uint64_t>(coordinate) << shift[axis];
  }

  template <class Index>
  constexpr uint64_t key(const Index* site) const {
    return field(0, site[0]) | field(1, site[1]) | field(2, site[2]) | field(3, site[3]);
  }

  constexpr int64_t coordinate(uint64_t key, int axis) const {
    return static_cast<int64_t>(key >> shift[axis] & mask[axis]);
  }
};

// Fails if the fields need more than kMaxKeyBits. `what` names the grid in that error.
KeyLayout key_layout(const Grid& grid, const char* what);

}  // namespace onnx_ops::sparse
