#include "sparse/window_pairs.h"

#include "sparse/keys.h"

namespace onnx_ops::sparse {
namespace {

// A round makes at most this many pairs for each input and output row, beyond a small allowance.
constexpr int64_t kPairsPerRow = 8;
constexpr int64_t kPairsAllowance = 1 << 18;

constexpr uint64_t count_field(int axis, int64_t count) {
  return static_cast<uint64_t>(count) << 21 * (axis - 1);
}

// Subtracting a larger count sets the top bit of its field.
constexpr uint64_t kBorrows =
    count_field(1, 1 << 20) | count_field(2, 1 << 20) | count_field(3, 1 << 20);

}  // namespace

WindowPairs::WindowPairs(Context& context, const Geometry& geometry, const Sites& sites)
    : context_(context), geometry_(geometry), sites_(sites), slots_{{0, 0}} {
  for (int axis = 1; axis < 4; ++axis) {
    std::vector<Code> slots;
    for (const Code& outer : slots_) {
      for (int64_t i = 0; i < geometry.slots[axis - 1]; ++i) {
        const int64_t offset = i * geometry.window.axes[axis - 1].window_step;
        slots.push_back({outer.key + geometry.layout.field(axis, offset),
                         outer.counts + count_field(axis, i + 1)});
      }
    }
    slots_ = std::move(slots);
    if (geometry.input.size[axis] <= sites.count) tabulate(axis);
  }
}

WindowPairs::Code WindowPairs::encode(int axis, int64_t coordinate) const {
  const Reach reach = geometry_.reach(axis, coordinate);
  return {geometry_.layout.field(axis, reach.first), count_field(axis, reach.count)};
}

void WindowPairs::tabulate(int axis) {
  const WindowAxis& window = geometry_.window.axes[axis - 1];
  const int64_t size = geometry_.input.size[axis], stride = window.stride;
  tables_[axis] = context_.scratch<Code>(size);
  Code* table = tables_[axis].get();
  // Away from the ends, one stride further on is one window further on.
  const int64_t inner_begin = stride + window.span();
  const int64_t inner_end = (geometry_.output.size[axis] - 1) * stride - window.before;
  const uint64_t one = geometry_.layout.field(axis, 1);
  for (int64_t x = 0; x < size; ++x) {
    table[x] = x >= inner_begin && x < inner_end
                   ? Code{table[x - stride].key + one, table[x - stride].counts}
                   : encode(axis, x);
  }
}

int64_t WindowPairs::round_end(int64_t begin, int64_t output_rows) const {
  const int64_t pairs = kPairsPerRow * (sites_.count + output_rows) + kPairsAllowance;
  return std::min(sites_.count, begin + pairs / std::ssize(slots_));
}

template <class Index>
int64_t WindowPairs::expand(const Index* indices, int64_t begin, int64_t end, uint64_t* keys,
                            int32_t* rows) const {
  const Code* const tables[] = {nullptr, tables_[1].get(), tables_[2].get(), tables_[3].get()};
  const std::span slots(slots_);
  const KeyLayout layout = geometry_.layout;
  int64_t count = 0;
  for (int64_t row = begin; row < end; ++row) {
    const Index* site = indices + 4 * row;
    Code first{layout.field(0, site[0]), 0};
    for (int axis = 1; axis < 4; ++axis) {
      const Code code = tables[axis] ? tables[axis][site[axis]] : encode(axis, site[axis]);
      first = {first.key + code.key, first.counts + code.counts};
    }
    // Every slot is written, and the next overwrites it unless it counts: there is no branch.
    for (const Code slot : slots) {
      keys[count] = first.key + slot.key;
      rows[count] = static_cast<int32_t>(row);
      count += ((first.counts - slot.counts) & kBorrows) == 0;
    }
  }
  return count;
}

Pairs WindowPairs::sorted(int64_t begin, int64_t end) const {
  const int64_t slots = std::ssize(slots_);
  const int64_t grain = items_per_part(end - begin, slots);
  Pairs pairs(context_, (end - begin) * slots);
  pairs.parts.resize(ceil_div(end - begin, grain));
  context_.parallel_ranges(end - begin, grain, [&](int64_t from, int64_t to) {
    dispatch(context_.isa(), [&]<Isa isa>() {
      check_sites<isa>(sites_, geometry_.input, begin + from, begin + to);
    });
    const int64_t place = from * slots;
    const int64_t count = sites_.visit([&](const auto* indices) {
      return expand(indices, begin + from, begin + to, &pairs.keys[place], &pairs.rows[place]);
    });
    pairs.parts[from / grain] = {place, place + count};
  });
  sort_pairs(context_, pairs, geometry_.layout.bits, sites_.count);
  return pairs;
}

WindowPairs::Keys WindowPairs::output_keys() const {
  Keys all{nullptr, 0};
  for (int64_t begin = 0, end; begin < sites_.count; begin = end) {
    end = round_end(begin, all.count);
    Pairs pairs = sorted(begin, end);
    Keys found{context_.scratch<uint64_t>(pairs.groups()), pairs.groups()};
    context_.parallel_for(std::ssize(pairs.parts), [&](int64_t i) {
      const Part& part = pairs.parts[i];
      std::ranges::copy(distinct_keys(pairs, part), &found.keys[part.first_group]);
    });
    if (all.count > 0) {
      auto both = context_.scratch<uint64_t>(all.count + found.count);
      const uint64_t *earlier = all.keys.get(), *later = found.keys.get();
      found.count =
          std::set_union(earlier, earlier + all.count, later, later + found.count, both.get()) -
          both.get();
      found.keys = std::move(both);
    }
    all = std::move(found);
  }
  return all;
}

}  // namespace onnx_ops::sparse
