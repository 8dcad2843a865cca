// Rows are sorted by their cell of the grid. That settles which of several duplicates is the last,
// and brings neighbouring cells to neighbouring threads.
#include "sparse/cuda_sites.h"
#include "sparse_to_dense/plan.h"

namespace onnx_ops::sparse {
namespace {

struct FindCells {
  ONNX_OPS_HOST_DEVICE void operator()(int64_t row) const {
    int64_t site[4];
    if (!sites.read(row, site)) return;
    // Unsigned: with no channels, the grid may have more cells than 64 bits can number.
    uint64_t cell = 0;
    ONNX_OPS_UNROLL
    for (int i = 0; i < 4; ++i) cell = cell * sites.grid.size[i] + site[i];
    cells[row] = cell;
    rows[row] = static_cast<uint64_t>(row);
  }

  DeviceSites sites;
  uint64_t *cells, *rows;
};

// A thread copies one word of one row.
template <class Word>
void scatter(const gpu::Queue& queue, const ToDensePlan& plan, const uint64_t* cells,
             const uint64_t* rows, const void* x, void* y) {
  const auto* values = static_cast<const Word*>(x);
  auto* dense = static_cast<Word*>(y);
  const bool channels_first = plan.channels_first;
  const int64_t count = plan.sites.count;
  const int64_t words = plan.channels * plan.element_bytes / int64_t{sizeof(Word)};
  // Neighbouring threads write as close together as they can.
  const gpu::Divisor fastest(channels_first ? count : words),
      plane(channels_first ? plan.volume : 1);
  queue.for_each(count * words, [=] ONNX_OPS_HOST_DEVICE(int64_t slow) {
    const int64_t fast = fastest.take_from(slow);
    const int64_t i = channels_first ? fast : slow, word = channels_first ? slow : fast;
    if (i + 1 < count && cells[i + 1] == cells[i]) return;
    auto outer = static_cast<int64_t>(cells[i]);
    const int64_t inner = plane.take_from(outer);
    dense[(outer * words + word) * plane.value() + inner] = values[rows[i] * words + word];
  });
}

struct CudaKernel {
  explicit CudaKernel(const Node& node) : channels_first(read_channels_first(node)) {}

  void enqueue(const gpu::Queue& queue) const {
    Context& context = queue.context;
    const Tensor values = context.input(1);
    const ToDensePlan plan =
        plan_to_dense(channels_first, context.input(0), values, context.input(2));
    const int64_t count = plan.sites.count;
    gpu::SortBuffer cells(context, count), rows(context, count);
    if (count > 0) {
      // The one wait comes before the long work, and is the price of naming a bad row.
      const auto report = blank_report(queue);
      const DeviceSites sites(plan.sites, plan.grid, report.get());
      queue.for_each(count, FindCells{sites, cells.data.get(), rows.data.get()});
      await_report(queue, plan.sites, sites);
    }
    void* dense = context.output(0, plan.output_shape);
    queue.fill(dense, 0, plan.output_bytes);
    if (count == 0 || plan.output_bytes == 0) return;

    const auto last_cell = static_cast<uint64_t>(plan.grid.size[0] * plan.volume - 1);
    queue.sort(cells, &rows, count, static_cast<int>(std::bit_width(last_cell)));
    const auto copy_as = [&]<class Word>(Word) {
      scatter<Word>(queue, plan, cells.data.get(), rows.data.get(), values.data, dense);
    };
    if (!channels_first && plan.channels * plan.element_bytes % gpu::kVectorBytes == 0 &&
        gpu::is_aligned(values.data) && gpu::is_aligned(dense)) {
      copy_as(gpu::Pack<int64_t, 2>{});
    } else {
      with_width(plan.element_bytes, copy_as);
    }
  }

  bool channels_first;
};

const gpu::Registration<CudaKernel> registration(to_dense_signature());

}  // namespace
}  // namespace onnx_ops::sparse
