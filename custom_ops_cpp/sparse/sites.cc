#include "sparse/sites.h"

#include <algorithm>
#include <bit>

namespace onnx_ops::sparse {

Grid read_grid(const Tensor& shape) {
  if (shape.shape != Shape{4}) {
    fail("shape must hold the four sizes (N, D, H, W), got a tensor of shape ", shape.shape);
  }
  Grid grid;
  std::copy_n(shape.as<int64_t>(), 4, grid.size);
  for (int64_t size : grid.size) {
    if (size < 0 || size > kMaxAxisSize) fail("shape is ", grid.size, "; use sizes from 0 to 2^62");
  }
  return grid;
}

Sites read_sites(const Tensor& indices, const char* name) {
  if (indices.rank() != 2 || indices.shape[1] != 4) {
    fail(name, " must have shape [nnz, 4], with rows (n, d, h, w), got ", indices.shape);
  }
  if (indices.shape[0] > kMaxRows) {
    fail(name, " has ", indices.shape[0], " rows; the limit is ", kMaxRows);
  }
  return {name, indices.type, indices.data, indices.shape[0]};
}

int64_t read_channels(const Tensor& values, const Sites& sites, const char* name) {
  if (values.rank() != 2 || values.shape[0] != sites.count) {
    fail(name, " must have shape [", sites.count, ", C], a row for each row of ", sites.name,
         ", got ", values.shape);
  }
  return values.shape[1];
}

void check_output_rows(int64_t count) {
  if (count > kMaxRows) fail("the output has ", count, " rows or more; the limit is ", kMaxRows);
}

void fail_outside(const char* name, int64_t row, const Shape& site, const Grid& grid) {
  fail("row ", row, " of ", name, " is ", site, ", outside the shape ", grid.size);
}

KeyLayout key_layout(const Grid& grid, const char* what) {
  KeyLayout layout{};
  for (int axis = 3; axis >= 0; --axis) {
    const auto last = static_cast<uint64_t>(std::max<int64_t>(grid.size[axis] - 1, 0));
    const auto bits = static_cast<int>(std::bit_width(last));
    layout.shift[axis] = layout.bits;
    layout.mask[axis] = (uint64_t{1} << bits) - 1;
    layout.bits += bits;
  }
  if (layout.bits > kMaxKeyBits) {
    fail(what, " ", grid.size, " needs keys of ", layout.bits, " bits; the limit is ", kMaxKeyBits);
  }
  return layout;
}

}  // namespace onnx_ops::sparse
