// Signatures and validation of the three operators that make neighbour maps. Device-free.
#pragma once

#include "sparse/window.h"

namespace onnx_ops::sparse {

Signature submanifold_signature();
Signature strided_signature();
Signature inverse_signature();

// How to find the sites under a window. Keys are laid out on the padded grid, so that a tap is a
// fixed offset from the window's first, and never wraps round to another line.
struct SearchPlan {
  Window window;
  Grid grid;
  Sites sites;
  KeyLayout layout;
  int64_t taps;

  // From a window's unpadded corner, output site * stride, to a tap. It wraps modulo 2^64.
  constexpr uint64_t tap_offset(int axis, int64_t tap) const {
    const WindowAxis& along = window.axes[axis - 1];
    return layout.field(axis, tap * along.dilation - along.before);
  }
};

SearchPlan plan_search(const Window& window, const Tensor& indices, const Tensor& shape);

struct InversePlan {
  int64_t taps;
  int64_t columns;
  // The rows that the map's entries refer to, and so the result's columns.
  int64_t rows;
};

InversePlan plan_inverse(const Tensor& neighbors, const Tensor& indices);

}  // namespace onnx_ops::sparse
