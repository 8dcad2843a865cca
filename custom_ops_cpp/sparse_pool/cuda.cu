// Each site is paired with the windows that hold it. The pairs are sorted by window, and each run
// of one window is reduced to an output row.
#include "sparse/cuda_sites.h"
#include "sparse_pool/plan.h"

namespace onnx_ops::sparse {
namespace {

// Every site gets the same number of slots, since counting the pairs would need a second wait.
// Unused slots get a key above all windows, and so does one more at the end, to close the last run.
struct PairSites {
  ONNX_OPS_HOST_DEVICE void operator()(int64_t pair) const {
    int64_t row = pair, steps[3];
    ONNX_OPS_UNROLL
    for (int i = 2; i >= 0; --i) steps[i] = slots[i].take_from(row);
    rows[pair] = static_cast<uint64_t>(row);
    keys[pair] = key_of(row, steps);
  }

  ONNX_OPS_HOST_DEVICE uint64_t key_of(int64_t row, const int64_t (&steps)[3]) const {
    const uint64_t unused = uint64_t{1} << geometry.layout.bits;
    int64_t site[4];
    if (row == site_count || !sites.read(row, site)) return unused;
    ONNX_OPS_UNROLL
    for (int i = 0; i < 3; ++i) {
      const Reach reach = geometry.reach(i + 1, site[i + 1]);
      if (steps[i] >= reach.count) return unused;
      site[i + 1] = reach.first + steps[i] * geometry.window.axes[i].window_step;
    }
    return geometry.layout.key(site);
  }

  Geometry geometry;
  DeviceSites sites;
  int64_t site_count;
  gpu::Divisor slots[3];
  uint64_t *keys, *rows;
};

// The sorted pairs. Output row i has those from starts[i] to starts[i + 1].
struct Runs {
  const uint64_t *keys, *rows;
  const int64_t* starts;
  int64_t pairs, count;
};

// Chunks that lie within one run are reduced first, so that a huge window is not one thread's work.
constexpr int64_t kChunk = 256;

// A thread reduces kLanes channels of one run or chunk.
template <class Order, int kLanes>
struct Reduce {
  using Bits = typename Order::Bits;
  using Lanes = gpu::Pack<Bits, kLanes>;

  ONNX_OPS_HOST_DEVICE void operator()(int64_t thread) const {
    int64_t run = thread;
    const int64_t channel = packs.take_from(run) * kLanes, channels = packs.value() * kLanes;
    int64_t pair = run * kChunk, end = pair + kChunk;
    if (!of_chunks) {
      pair = runs.starts[run];
      end = runs.starts[run + 1];
    } else if (end > runs.starts[runs.count] || runs.keys[pair] != runs.keys[end - 1]) {
      return;
    }
    Lanes best;
    ONNX_OPS_UNROLL
    for (int i = 0; i < kLanes; ++i) best.at[i] = Order::rank(Bits{Order::kLowest});
    while (pair < end) {
      const bool reduced = chunks && pair % kChunk == 0 && pair + kChunk <= end;
      const Bits* row =
          reduced ? chunks + pair / kChunk * channels : values + runs.rows[pair] * channels;
      const Lanes next = Lanes::load(row + channel);
      ONNX_OPS_UNROLL
      for (int i = 0; i < kLanes; ++i) {
        const Bits rank = Order::rank(next.at[i]);
        best.at[i] = rank > best.at[i] ? rank : best.at[i];
      }
      pair += reduced ? kChunk : 1;
    }
    ONNX_OPS_UNROLL
    for (int i = 0; i < kLanes; ++i) best.at[i] = Order::bits_of(best.at[i]);
    best.store(results + thread * kLanes);
  }

  Runs runs;
  gpu::Divisor packs;
  const Bits *values, *chunks;
  Bits* results;
  bool of_chunks;
};

bool has_large_windows(const Window& window) {
  int64_t taps = 1;
  for (const WindowAxis& axis : window.axes) taps *= std::min(axis.kernel, kChunk);
  return taps >= kChunk;
}

template <class Order, int kLanes>
void reduce(const gpu::Queue& queue, const PoolPlan& plan, const Runs& runs, const void* x,
            void* y) {
  using Bits = typename Order::Bits;
  const gpu::Divisor packs(plan.channels / kLanes);
  const auto* values = static_cast<const Bits*>(x);
  Scratch<Bits> chunks;
  if (has_large_windows(plan.geometry.window)) {
    const int64_t count = runs.pairs / kChunk;
    chunks = queue.context.scratch<Bits>(checked_mul(count, plan.channels, "scratch size"));
    queue.for_each(count * packs.value(),
                   Reduce<Order, kLanes>{runs, packs, values, nullptr, chunks.get(), true});
  }
  queue.for_each(
      runs.count * packs.value(),
      Reduce<Order, kLanes>{runs, packs, values, chunks.get(), static_cast<Bits*>(y), false});
}

template <class Index>
void write_sites(const gpu::Queue& queue, const Runs& runs, const KeyLayout& layout,
                 Index* indices) {
  queue.for_each(runs.count, [=] ONNX_OPS_HOST_DEVICE(int64_t row) {
    const uint64_t key = runs.keys[runs.starts[row]];
    ONNX_OPS_UNROLL
    for (int axis = 0; axis < 4; ++axis)
      indices[4 * row + axis] = static_cast<Index>(layout.coordinate(key, axis));
  });
}

void write_outputs(const gpu::Queue& queue, const PoolPlan& plan, const Runs& runs, const void* x) {
  void* indices = queue.context.output(0, {runs.count, 4});
  void* y = queue.context.output(1, {runs.count, plan.channels});
  plan.sites.visit([&]<class Index>(const Index*) {
    write_sites(queue, runs, plan.geometry.layout, static_cast<Index*>(indices));
  });
  if (runs.count == 0 || plan.channels == 0) return;
  with_order(plan.value_type, [&]<class Order>(Order) {
    constexpr int kLanes = gpu::kVectorBytes / sizeof(typename Order::Bits);
    const bool wide = plan.channels % kLanes == 0 && gpu::is_aligned(x) && gpu::is_aligned(y);
    (wide ? reduce<Order, kLanes> : reduce<Order, 1>)(queue, plan, runs, x, y);
  });
}

struct CudaKernel {
  explicit CudaKernel(const Node& node) : window(read_window(node)) {}

  void enqueue(const gpu::Queue& queue) const {
    Context& context = queue.context;
    const Tensor values = context.input(1);
    const PoolPlan plan = plan_pool(window, context.input(0), values, context.input(2));
    const Geometry& geometry = plan.geometry;
    if (plan.sites.count == 0) return write_outputs(queue, plan, {}, values.data);

    const int64_t pairs = plan.sites.count * geometry.slots_per_site() + 1;
    gpu::SortBuffer keys(context, pairs), rows(context, pairs);
    const auto report = blank_report(queue);
    const DeviceSites sites(plan.sites, geometry.input, report.get());
    PairSites pair_sites{geometry, sites, plan.sites.count, {}, keys.data.get(), rows.data.get()};
    for (int i = 0; i < 3; ++i) pair_sites.slots[i] = gpu::Divisor(geometry.slots[i]);
    queue.for_each(pairs, pair_sites);
    queue.sort(keys, &rows, pairs, geometry.layout.bits + 1);

    auto* starts = reinterpret_cast<int64_t*>(keys.spare.get());
    queue.find_runs(keys.data.get(), pairs, starts, &report.get()->runs);
    const int64_t count = await_report(queue, plan.sites, sites).runs - 1;
    check_output_rows(count);
    write_outputs(queue, plan, {keys.data.get(), rows.data.get(), starts, pairs, count},
                  values.data);
  }

  Window window;
};

const gpu::Registration<CudaKernel> registration(pool_signature());

}  // namespace
}  // namespace onnx_ops::sparse
