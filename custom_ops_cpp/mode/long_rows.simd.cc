#include "mode/cpu.h"
#include "mode/huge_row.h"
#include "mode/strided_rows.h"
#include "mode/whole_numbers.h"

namespace onnx_ops::mode {
namespace {

// Whether threads should share each row. That costs extra passes, but keeps the tables in cache.
bool splitting_pays(const Layout& layout) {
  return layout.length > (layout.rows() < 4 ? 1 << 17 : 1 << 18);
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

// The index of a row's mode. `count(reader)` returns the winner among the keys that a reader gives.
template <class Format, class Count, class Key = typename Format::Key>
int64_t index_of_mode(KeySpan<Key> row, const Count& count) {
  const auto sorted = mode_if_sorted<Format>(row);
  if constexpr (Format::kIsFloat && sizeof(Key) >= 4) {
    using Whole = WholeNumberFormat<Key>;
    if (!sorted && Whole::suits(row, std::min(8 * row.count, kWidestWindow))) {
      const Key key = count(read_keys<Whole>).key;
      if (key != Whole::kOther) return last_index_of<Whole>(key, row.data, row.count);
    }
  }
  // With nothing counted, the winner's key is NaN's.
  const Key key = sorted ? sorted->key : count(read_keys<Format>).key;
  return last_index_of<Format>(key, row.data, row.count);
}

template <class Format, class Key = typename Format::Key>
void count_rows(const Plan& plan, Context& context) {
  const int64_t length = plan.layout.length;
  const Key* x = static_cast<const Key*>(plan.x);
  Scratch<Key> contiguous;
  const bool by_panel = panels_pay<Key>(plan.layout);
  if (plan.layout.inner > 1 && !by_panel) {
    contiguous = context.scratch<Key>(plan.layout.elements());
    make_rows_contiguous(x, plan.layout, contiguous.get(), context);
    x = contiguous.get();
  }
  const auto solve = [&](int64_t row, const Key* elements, const auto& count) {
    const int64_t index = index_of_mode<Format>(KeySpan<Key>{elements, length}, count);
    static_cast<Key*>(plan.values)[row] = elements[index];
    if (plan.indices) plan.indices[row] = index;
  };
  if (splitting_pays(plan.layout)) {
    for (int64_t row = 0; row < plan.layout.rows(); ++row) {
      const Key* elements = x + row * length;
      solve(row, elements,
            [&](auto read) { return HugeRow<Key>(elements, length, read, context).find(); });
    }
    return;
  }
  const int64_t grain =
      std::max(ceil_div(kElementsPerTask, length), by_panel ? kPanelRows<Key> : 1);
  context.parallel_ranges(plan.layout.rows(), grain, [&](int64_t begin, int64_t end) {
    const Scratch<Key> panel =
        by_panel ? copy_of_rows(x, plan.layout, begin, end, context) : nullptr;
    const Key* elements = by_panel ? panel.get() : x + begin * length;
    Counter<Key> counter(length, context);
    for (int64_t row = begin; row < end; ++row, elements += length) {
      solve(row, elements,
            [&](auto read) { return counter.improve({}, read(elements, length, counter.room())); });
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
