// SubmanifoldNeighbors, StridedNeighbors and InverseNeighbors on the CPU.
#include "sparse/keys.h"
#include "sparse/sorted_sites.h"
#include "sparse/window_pairs.h"
#include "sparse_neighbors/search.h"

namespace onnx_ops::sparse {
namespace {

constexpr int64_t kEntriesPerTask = 1 << 15;

int64_t windows_per_task(const SearchPlan& plan) {
  return std::clamp<int64_t>(kEntriesPerTask / plan.taps / 64 * 64, 64, kMostWindowsPerSearch);
}

int64_t taps_per_task(int64_t columns) { return kEntriesPerTask / std::max<int64_t>(columns, 1); }

SortedSites sort_distinct_sites(Context& context, const SearchPlan& plan) {
  SortedSites sorted = sort_sites(context, {plan.sites}, plan.grid, plan.layout);
  refuse_duplicates(sorted.pairs, plan.layout);
  return sorted;
}

class SubmanifoldNeighbors final : public Kernel {
 public:
  explicit SubmanifoldNeighbors(const Node& node) : window_(read_centred_window(node)) {
    count_taps(window_);
  }

  void run(Context& context) const override {
    const SearchPlan plan = plan_search(window_, context.input(0), context.input(1));
    const SortedSites sorted = sort_distinct_sites(context, plan);
    const int64_t count = plan.sites.count;
    auto* map = static_cast<int32_t*>(context.output(0, {plan.taps, count}));
    context.parallel_ranges(count, windows_per_task(plan), [&](int64_t begin, int64_t end) {
      dispatch(context.isa(), [&]<Isa isa>() {
        search_windows<isa>(plan, sorted.pairs, &sorted.pairs.keys[begin], end - begin, map + begin,
                            count);
      });
    });
    if (sorted.reordered) restore_row_order(context, sorted.pairs.rows.get(), plan, map);
  }

 private:
  // Column i of the map belongs to row rows[i].
  static void restore_row_order(Context& context, const int32_t* rows, const SearchPlan& plan,
                                int32_t* map) {
    const int64_t count = plan.sites.count;
    context.parallel_ranges(plan.taps, taps_per_task(count), [&](int64_t begin, int64_t end) {
      const auto spare = context.scratch<int32_t>(2 * count);
      for (int64_t tap = begin; tap < end; ++tap) {
        dispatch(context.isa(),
                 [&]<Isa isa>() { reorder_tap<isa>(rows, count, map + tap * count, spare.get()); });
      }
    });
  }

  const Window window_;
};

class StridedNeighbors final : public Kernel {
 public:
  explicit StridedNeighbors(const Node& node) : window_(read_window(node)) { count_taps(window_); }

  void run(Context& context) const override {
    const SearchPlan plan = plan_search(window_, context.input(0), context.input(1));
    const Geometry geometry = place_window(window_, plan.grid, plan.sites);
    const SortedSites sorted = sort_distinct_sites(context, plan);
    const WindowPairs::Keys output = WindowPairs(context, geometry, plan.sites).output_keys();
    void* indices = context.output(0, {output.count, 4});
    auto* map = static_cast<int32_t*>(context.output(1, {plan.taps, output.count}));
    context.parallel_ranges(output.count, windows_per_task(plan), [&](int64_t begin, int64_t end) {
      uint64_t* keys = &output.keys[begin];
      dispatch(context.isa(), [&]<Isa isa>() {
        unpack_sites<isa>(keys, end - begin, geometry.layout, plan.sites.type, indices, begin);
        to_corners(geometry, plan.layout, {keys, keys + (end - begin)});
        search_windows<isa>(plan, sorted.pairs, keys, end - begin, map + begin, output.count);
      });
    });
  }

 private:
  // Replaces each output site's key by that of its window's unpadded corner.
  static void to_corners(const Geometry& geometry, KeyLayout input, std::span<uint64_t> keys) {
    const KeyLayout output = geometry.layout;
    uint64_t steps[4] = {input.field(0, 1)};
    for (int axis = 1; axis < 4; ++axis) {
      steps[axis] = input.field(axis, geometry.window.axes[axis - 1].stride);
    }
    for (uint64_t& key : keys) {
      uint64_t corner = 0;
      for (int axis = 0; axis < 4; ++axis) corner += output.coordinate(key, axis) * steps[axis];
      key = corner;
    }
  }

  const Window window_;
};

class InverseNeighbors final : public Kernel {
 public:
  explicit InverseNeighbors(const Node&) {}

  void run(Context& context) const override {
    const Tensor neighbors = context.input(0);
    const InversePlan plan = plan_inverse(neighbors, context.input(1));
    auto* inverse = static_cast<int32_t*>(context.output(0, {plan.taps, plan.rows}));
    const int64_t grain = taps_per_task(plan.columns + plan.rows);
    context.parallel_ranges(plan.taps, grain, [&](int64_t begin, int64_t end) {
      for (int64_t tap = begin; tap < end; ++tap) {
        dispatch(context.isa(), [&]<Isa isa>() {
          invert_tap<isa>(plan, tap, neighbors.as<int32_t>() + tap * plan.columns,
                          inverse + tap * plan.rows);
        });
      }
    });
  }
};

const Registration<SubmanifoldNeighbors> submanifold(submanifold_signature());
const Registration<StridedNeighbors> strided(strided_signature());
const Registration<InverseNeighbors> inverse(inverse_signature());

}  // namespace
}  // namespace onnx_ops::sparse
