#include <algorithm>
#include <vector>
#include <xsimd/memory/xsimd_aligned_allocator.hpp>

#include "matmul/tiling.h"
#include "sparse_conv/tile.h"

namespace onnx_ops::sparse_conv {
namespace {

// A tile's sums take a quarter of a small L2 cache.
constexpr int64_t kTileFloats = 32 << 10;
// Fewer rows would fetch each tap's weights for too little work.
constexpr int64_t kMinTileRows = 96;
constexpr int64_t kWantedTasks = 16;
// Multiply-adds that pay for waking a thread.
constexpr int64_t kMinTaskWork = 1 << 20;

// Each sum is formed in one order whatever the tile, so this choice cannot change a result.
int64_t rows_per_tile(const Plan& plan, int64_t padded, int64_t work_per_row) {
  const int64_t to_share = std::max(plan.out_rows / kWantedTasks, kMinTaskWork / work_per_row);
  const int64_t most =
      std::clamp(std::min(kTileFloats / padded, to_share), kMinTileRows, kMaxTileRows);
  return ceil_div(plan.out_rows, ceil_div(plan.out_rows, most));
}

class Packing {
 public:
  Packing(const Filter& filter, Isa isa) : filter_(filter), tiling_(matmul::tiling_for(isa)) {}

  int64_t channels() const { return tiling_.padded(filter_.out_channels); }
  int64_t size() const { return filter_.taps * tap_size(); }
  int64_t tap_size() const { return filter_.in_channels * channels(); }

  void pack(const Tensor& weight, int64_t first_tap, int64_t last_tap, float* packed) const {
    for (int64_t tap = first_tap; tap < last_tap; ++tap) {
      const float* matrix = weight.as<float>() + tap * filter_.in_channels * filter_.out_channels;
      tiling_.pack(matrix, filter_.in_channels, filter_.out_channels, packed + tap * tap_size());
    }
  }

 private:
  Filter filter_;
  const matmul::Tiling& tiling_;
};

class SparseConv final : public Kernel {
 public:
  explicit SparseConv(const Node& node) : activation_(activation_of(node)) {
    if (const auto weight = node.constant_input(kWeight)) {
      const Filter filter = filter_of(*weight);
      const Packing packing(filter, node.isa());
      packed_weight_.resize(static_cast<size_t>(packing.size()));
      packing.pack(*weight, 0, filter.taps, packed_weight_.data());
    }
  }

  void run(Context& context) const override {
    const Tensor values = context.input(kValues);
    const Tensor neighbors = context.input(kNeighbors);
    const Tensor weight = context.input(kWeight);
    const auto bias = context.optional_input(kBias);
    const auto residual = context.optional_input(kResidual);
    const Plan plan =
        make_plan({values, neighbors, weight, bias, residual, context.input(kIndices)});
    void* out = context.output(0, {plan.out_rows, plan.filter.out_channels});
    if (plan.out_rows == 0) return;

    const Packing packing(plan.filter, context.isa());
    Scratch<float> packed_now;
    if (packed_weight_.empty()) {
      packed_now = context.scratch<float>(packing.size());
      context.parallel_ranges(plan.filter.taps, kTileFloats / packing.tap_size(),
                              [&](int64_t first, int64_t last) {
                                packing.pack(weight, first, last, packed_now.get());
                              });
    }

    const Operands operands{plan,
                            activation_,
                            values.as<float>(),
                            neighbors.as<int32_t>(),
                            packed_now ? packed_now.get() : packed_weight_.data(),
                            bias ? bias->as<float>() : nullptr,
                            residual ? residual->as<float>() : nullptr,
                            static_cast<float*>(out)};
    const int64_t tile_rows = rows_per_tile(plan, packing.channels(), packing.size());
    context.parallel_ranges(plan.out_rows, tile_rows, [&](int64_t begin, int64_t end) {
      const auto sums = context.scratch<float>((end - begin) * packing.channels());
      dispatch(context.isa(),
               [&]<Isa isa>() { convolve_tile<isa>(operands, begin, end, sums.get()); });
    });
  }

 private:
  Activation activation_;
  // Empty when the weight may change between runs.
  std::vector<float, xsimd::aligned_allocator<float, 64>> packed_weight_;
};

const Registration<SparseConv> registration(signature());

}  // namespace
}  // namespace onnx_ops::sparse_conv
