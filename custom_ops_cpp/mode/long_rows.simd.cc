#include "mode/cpu.h"
#include "mode/huge_row.h"

namespace onnx_ops::mode {
namespace {

// Copies [outer, length, inner] to [outer, inner, length].
template <class Key>
void make_rows_contiguous(const Key* x, const Layout& layout, Key* rows, Context& context) {
  const int64_t length = layout.length, inner = layout.inner;
  const int64_t strips = ceil_div(length, kLanes<Key>);
  const int64_t grain = ceil_div(kElementsPerTask, kLanes<Key> * inner);
  context.parallel_ranges(layout.outer * strips, grain, [&](int64_t begin, int64_t end) {
    int64_t slab = begin / strips * length * inner, first = begin % strips * kLanes<Key>;
    for (int64_t strip = begin; strip < end; ++strip) {
      const int64_t last = std::min(first + kLanes<Key>, length);
      if (last - first == kLanes<Key> &&
          slab + last * inner + kPieceLanes<Key> <= layout.elements()) {
        transpose(x + slab + first * inner, inner, rows + slab + first, length);
      } else {
        for (int64_t column = 0; column < inner; ++column) {
          for (int64_t i = first; i < last; ++i) {
            rows[slab + column * length + i] = x[slab + i * inner + column];
          }
        }
      }
      first = last < length ? last : 0;
      if (first == 0) slab += length * inner;
    }
  });
}

// The row must hold the key.
template <class Format, class Key = typename Format::Key>
int64_t last_index_of(Key key, const Key* row, int64_t length) {
  int64_t end = length;
  for (; end >= kLanes<Key>; end -= kLanes<Key>) {
    const auto found = keys_of<Format>(Batch<Key>::load_unaligned(row + end - kLanes<Key>)) == key;
    if (any(found)) return end - kLanes<Key> + std::bit_width(found.mask()) - 1;
  }
  while (Format::key_of(row[end - 1]) != key) --end;
  return end - 1;
}

template <class Format, class Key = typename Format::Key>
void count_rows(const Plan& plan, Context& context) {
  const int64_t length = plan.layout.length;
  const Key* x = static_cast<const Key*>(plan.x);
  Scratch<Key> contiguous;
  if (plan.layout.inner > 1) {
    contiguous = context.scratch<Key>(plan.layout.elements());
    make_rows_contiguous(x, plan.layout, contiguous.get(), context);
    x = contiguous.get();
  }
  // With nothing counted, the winner's key is NaN's.
  const auto store = [&](int64_t row, Winner<Key> winner) {
    const int64_t index = last_index_of<Format>(winner.key, x + row * length, length);
    static_cast<Key*>(plan.values)[row] = x[row * length + index];
    if (plan.indices) plan.indices[row] = index;
  };
  if (length > kLongestCachedRow) {
    for (int64_t row = 0; row < plan.layout.rows(); ++row) {
      const Key* elements = x + row * length;
      const auto sorted = mode_if_sorted<Format>(KeySpan<Key>{elements, length});
      store(row,
            sorted ? *sorted : HugeRow<Key>(elements, length, read_keys<Format>, context).find());
    }
    return;
  }
  const int64_t grain = ceil_div(kElementsPerTask, length);
  context.parallel_ranges(plan.layout.rows(), grain, [&](int64_t begin, int64_t end) {
    const Counter<Key> counter(length, context);
    for (int64_t row = begin; row < end; ++row) {
      const Key* elements = x + row * length;
      const auto sorted = mode_if_sorted<Format>(KeySpan<Key>{elements, length});
      store(row, sorted ? *sorted
                        : counter.improve({}, read_keys<Format>(elements, length, counter.room())));
    }
  });
}

}  // namespace

template <>
bool rows_look_simple<kIsa>(const Plan& plan) {
  const int64_t length = plan.layout.length;
  if (plan.layout.inner > 1 || length < kShortestPolledRow) return false;
  bool simple = true;
  with_format(plan.type, [&]<class Format>(Format) {
    using Key = typename Format::Key;
    // Away from the ends, which are often padding.
    for (const int64_t row : {plan.layout.outer / 3, plan.layout.outer * 2 / 3}) {
      const KeySpan<Key> elements{static_cast<const Key*>(plan.x) + row * length, length};
      simple = simple && (CommonKeys(elements).size > 0 || mode_if_sorted<Format>(elements));
    }
  });
  return simple;
}

template <>
void count_long_rows<kIsa>(const Plan& plan, Context& context) {
  with_format(plan.type, [&]<class Format>(Format) { count_rows<Format>(plan, context); });
}

}  // namespace onnx_ops::mode
