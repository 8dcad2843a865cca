// DenseToSparse on the CPU: mark the occupied cells with a bit each, then copy them out.
#include <bit>
#include <cstring>
#include <numeric>

#include "dense_to_sparse/occupancy.h"

namespace onnx_ops::sparse {
namespace {

constexpr int64_t kBytesPerTask = 128 << 10;

// Moves a site on by this many cells. It divides only when the site leaves its line.
void advance(const Grid& grid, int64_t* site, int64_t cells) {
  site[3] += cells;
  for (int axis = 3; axis > 0 && site[axis] >= grid.size[axis]; --axis) {
    site[axis - 1] += site[axis] / grid.size[axis];
    site[axis] %= grid.size[axis];
  }
}

class DenseToSparse final : public Kernel {
 public:
  explicit DenseToSparse(const Node&) {}

  void run(Context& context) const override {
    const Tensor input = context.input(0);
    const FromDensePlan plan = plan_from_dense(input);
    const std::byte* dense = input.as<std::byte>();
    const int64_t row_bytes = plan.row_bytes;
    const int64_t grain = 64 * ceil_div(kBytesPerTask / 64, std::max<int64_t>(row_bytes, 1));

    const auto words = context.scratch<uint64_t>(ceil_div(plan.cells, 64));
    std::vector<int64_t> first_rows(ceil_div(plan.cells, grain) + 1);
    context.parallel_ranges(plan.cells, grain, [&](int64_t begin, int64_t end) {
      first_rows[begin / grain + 1] = dispatch(context.isa(), [&]<Isa isa>() {
        return mark_occupied<isa>(plan, dense + begin * row_bytes, end - begin, &words[begin / 64]);
      });
    });
    std::partial_sum(first_rows.begin(), first_rows.end(), first_rows.begin());

    check_output_rows(first_rows.back());
    auto* indices = static_cast<int64_t*>(context.output(0, {first_rows.back(), 4}));
    auto* values = static_cast<std::byte*>(context.output(1, {first_rows.back(), plan.channels}));
    context.parallel_ranges(plan.cells, grain, [&](int64_t begin, int64_t end) {
      int64_t row = first_rows[begin / grain], site[4] = {}, previous = 0;
      for (int64_t first = begin; first < end; first += 64) {
        for (uint64_t word = words[first / 64]; word != 0; word &= word - 1, ++row) {
          const int64_t cell = first + std::countr_zero(word);
          advance(plan.grid, site, cell - previous);
          previous = cell;
          for (int axis = 0; axis < 4; ++axis) indices[4 * row + axis] = site[axis];
          std::memcpy(values + row * row_bytes, dense + cell * row_bytes, row_bytes);
        }
      }
    });
  }
};

const Registration<DenseToSparse> registration(from_dense_signature());

}  // namespace
}  // namespace onnx_ops::sparse
