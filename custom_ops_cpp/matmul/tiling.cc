#include "matmul/tiling.h"

#include <algorithm>

namespace onnx_ops::matmul {

void Tiling::pack(const float* matrix, int64_t depth, int64_t columns, float* packed) const {
  for (int64_t column = 0; column < columns; column += panel_width()) {
    const int64_t real = std::min(panel_width(), columns - column), width = padded(real);
    for (int64_t k = 0; k < depth; ++k, packed += width) {
      std::copy_n(matrix + k * columns + column, real, packed);
      std::fill(packed + real, packed + width, 0.0f);
    }
  }
}

}  // namespace onnx_ops::matmul
