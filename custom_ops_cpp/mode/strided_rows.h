// Counting reads contiguous rows. Those along another axis are copied first.
#pragma once

#include "mode/cpu.h"
#include "mode/vectors.h"

namespace onnx_ops::mode {
namespace {

// Copies elements [first, last) of `rows` rows that lie side by side from `start` on. `target` is
// the start of the first one's copy.
template <class Key>
void copy_side_by_side(const Key* x, const Layout& layout, int64_t start, int64_t rows,
                       int64_t first, int64_t last, Key* target) {
  const auto [outer, length, inner] = layout;
  int64_t i = first;
  for (; i + kLanes<Key> <= last; i += kLanes<Key>) {
    const int64_t reach = start + (i + kLanes<Key> - 1) * inner + rows + kPieceLanes<Key>;
    if (reach > layout.elements()) break;
    transpose(x + start + i * inner, inner, rows, target + i, length);
  }
  for (; i < last; ++i) {
    for (int64_t row = 0; row < rows; ++row) target[row * length + i] = x[start + i * inner + row];
  }
}

// Copies [outer, length, inner] to [outer, inner, length].
template <class Key>
void make_rows_contiguous(const Key* x, const Layout& layout, Key* rows, Context& context) {
  const int64_t length = layout.length, inner = layout.inner;
  const int64_t band = ceil_div(kElementsPerTask, kLanes<Key> * inner) * kLanes<Key>;
  const int64_t bands = ceil_div(length, band), grain = kElementsPerTask / (length * inner);
  context.parallel_ranges(layout.outer * bands, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t slab = i / bands * length * inner, first = i % bands * band;
      copy_side_by_side(x, layout, slab, inner, first, std::min(first + band, length), rows + slab);
    }
  });
}

// Side by side, this many rows fill a few cache lines.
template <class Key>
constexpr int64_t kPanelRows = 256 / sizeof(Key);

// Whether each task should copy its own rows, which then stay in its cache.
template <class Key>
bool panels_pay(const Layout& layout) {
  return layout.inner > 1 && layout.length <= 8192 && layout.rows() >= 4 * kPanelRows<Key>;
}

template <class Key>
Scratch<Key> copy_of_rows(const Key* x, const Layout& layout, int64_t begin, int64_t end,
                          Context& context) {
  auto copy = context.scratch<Key>((end - begin) * layout.length);
  for (int64_t row = begin, rows = 0; row < end; row += rows) {
    rows = std::min(end - row, layout.inner - row % layout.inner);
    copy_side_by_side(x, layout, layout.start_of(row), rows, 0, layout.length,
                      &copy[(row - begin) * layout.length]);
  }
  return copy;
}

}  // namespace
}  // namespace onnx_ops::mode
