// The path for runs of 16 bytes or more: square transposes in registers.
#pragma once

#include <array>
#include <vector>

#include "pixel_shuffle/weave.h"

namespace onnx_ops::pixel_shuffle {

// One step takes 16 bytes from each of `side` streams and transposes them as a square of
// 16 / side-byte units. With fewer streams than elements in 16 bytes, a unit holds several elements
// or some rows are padding, and a byte lookup turns each row of the square into woven order.
struct Transpose {
  using Lookup = std::array<std::byte, 16>;

  explicit Transpose(const Weave& weave);

  Weave weave;
  int side;
  bool needs_lookup;
  // The last row is moved back by the padding, to stay within its step. When it is written, it
  // starts with the end of the row before it.
  Lookup row{}, last_row{}, before_last_row{};
  std::vector<int64_t> stream_offsets;
};

using TransposeKernel = void (*)(const Transpose&, const Part&);

// Null if the instruction set lacks a byte lookup and the job needs one.
template <Isa>
TransposeKernel transpose_kernel(const Transpose& transpose);

}  // namespace onnx_ops::pixel_shuffle
