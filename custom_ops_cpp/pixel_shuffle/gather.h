// The path for runs under 16 bytes, such as RGB pixels: a table of byte lookups, made for the
// shape.
#pragma once

#include <optional>
#include <vector>

#include "pixel_shuffle/weave.h"

namespace onnx_ops::pixel_shuffle {

// Moves one tile, a few lines or a few whole blocks. Each vector of the output is the union of
// lookups in windows of the input. No access leaves the span of its tile.
struct Gather {
  struct Piece {
    int64_t offset;
    // Its windows start where those of the piece before end.
    size_t end_window;
  };

  // The blocks and lines to split into parts. Small blocks count as the lines of a single one.
  int64_t blocks, lines, block_bytes;
  int64_t tile_lines, input_line, output_line;
  std::vector<Piece> pieces;
  std::vector<int64_t> windows;
  // A vector of indices for each window. The top bit marks what comes from another window.
  std::vector<std::byte> indices;
};

struct GatherKernel {
  int64_t vector_bytes;
  // The bytes that one index picks. A window is 16 single bytes, or a whole vector of larger units.
  int64_t unit;
  // Null if the instruction set lacks a byte lookup. A part has at least one tile of lines.
  void (*run)(const Gather&, const Part&);
};

template <Isa>
GatherKernel gather_kernel(int64_t element);

// Empty where making the table would take longer than it saves.
std::optional<Gather> plan_gather(const Weave& weave, const GatherKernel& kernel);

}  // namespace onnx_ops::pixel_shuffle
