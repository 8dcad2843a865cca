// SparseMaxPool3D on the CPU: sort (output key, input row) pairs, and reduce each run of one key.
#include "sparse/keys.h"
#include "sparse/sorted_sites.h"
#include "sparse/window_pairs.h"
#include "sparse_pool/maximum.h"

namespace onnx_ops::sparse {
namespace {

constexpr int64_t kRowsPerTask = 4096;

class Pooling {
 public:
  Pooling(Context& context, const PoolPlan& plan, const std::byte* values)
      : context_(context),
        plan_(plan),
        values_(values),
        row_bytes_(plan.channels * static_cast<int64_t>(size_of(plan.value_type))),
        pairs_(context, plan.geometry, plan.sites) {}

  void run() {
    if (pairs_.round_end(0, 0) == plan_.sites.count) {
      run_at_once();
    } else {
      run_in_rounds();
    }
  }

 private:
  void allocate_outputs(int64_t rows) {
    out_indices_ = context_.output(0, {rows, 4});
    out_values_ = static_cast<std::byte*>(context_.output(1, {rows, plan_.channels}));
  }

  void reduce(const Pairs& pairs, const Part& part, std::byte* out) const {
    dispatch(context_.isa(), [&]<Isa isa>() {
      max_by_key<isa>(plan_, values_, &pairs.keys[part.begin], &pairs.rows[part.begin], part.size(),
                      out);
    });
  }

  void run_at_once() {
    Pairs pairs = pairs_.sorted(0, plan_.sites.count);
    allocate_outputs(pairs.groups());
    context_.parallel_for(std::ssize(pairs.parts), [&](int64_t i) {
      const Part& part = pairs.parts[i];
      if (out_values_) reduce(pairs, part, out_values_ + part.first_group * row_bytes_);
      write_indices(context_.isa(), pairs, part, plan_.geometry.layout, plan_.sites.type,
                    out_indices_);
    });
  }

  void run_in_rounds() {
    const WindowPairs::Keys output = pairs_.output_keys();
    allocate_outputs(output.count);
    context_.parallel_ranges(output.count, kRowsPerTask, [&](int64_t begin, int64_t end) {
      dispatch(context_.isa(), [&]<Isa isa>() {
        unpack_sites<isa>(&output.keys[begin], end - begin, plan_.geometry.layout, plan_.sites.type,
                          out_indices_, begin);
      });
      with_order(plan_.value_type, [&]<class Order>(Order) {
        auto* out = reinterpret_cast<typename Order::Bits*>(out_values_);
        std::fill(out + begin * plan_.channels, out + end * plan_.channels, Order::kLowest);
      });
    });
    for (int64_t begin = 0, end; out_values_ && begin < plan_.sites.count; begin = end) {
      end = pairs_.round_end(begin, output.count);
      Pairs pairs = pairs_.sorted(begin, end);
      context_.parallel_for(std::ssize(pairs.parts),
                            [&](int64_t i) { accumulate(pairs, pairs.parts[i], output); });
    }
  }

  void accumulate(Pairs& pairs, const Part& part, const WindowPairs::Keys& output) const {
    const auto maxima = context_.scratch<std::byte>(part.groups * row_bytes_);
    reduce(pairs, part, maxima.get());
    // Each key is replaced by its output row.
    const std::span<uint64_t> targets = distinct_keys(pairs, part);
    const uint64_t* keys = output.keys.get();
    const uint64_t* found = std::lower_bound(keys, keys + output.count, targets[0]);
    for (uint64_t& target : targets) {
      found = std::find(found, keys + output.count, target);
      target = found - keys;
    }
    dispatch(context_.isa(), [&]<Isa isa>() {
      max_into<isa>(plan_, maxima.get(), targets.data(), part.groups, out_values_);
    });
  }

  Context& context_;
  const PoolPlan& plan_;
  const std::byte* const values_;
  const int64_t row_bytes_;
  const WindowPairs pairs_;
  void* out_indices_ = nullptr;
  std::byte* out_values_ = nullptr;
};

class SparseMaxPool3D final : public Kernel {
 public:
  explicit SparseMaxPool3D(const Node& node) : window_(read_window(node)) {}

  void run(Context& context) const override {
    const Tensor values = context.input(1);
    const PoolPlan plan = plan_pool(window_, context.input(0), values, context.input(2));
    Pooling(context, plan, values.as<std::byte>()).run();
  }

 private:
  const Window window_;
};

const Registration<SparseMaxPool3D> registration(pool_signature());

}  // namespace
}  // namespace onnx_ops::sparse
