#include "mode/cuda_count.h"
#include "mode/cuda_sort.h"

namespace onnx_ops::mode {
namespace {

// One thread compares every pair of a short row, in registers.
template <class Key, int kLongest>
struct ComparePairs {
  ONNX_OPS_HOST_DEVICE void operator()(int64_t row) const {
    const Key* start = rows.start_of(row);
    const auto length = static_cast<int>(rows.length);
    Key keys[kLongest];
    // With no branch around them, the loads are all in flight together.
    ONNX_OPS_UNROLL
    for (int i = 0; i < kLongest; ++i) keys[i] = rows.key(start, i < length ? i : 0);
    int most = 0, index = length - 1;
    Key winner = kHighest<Key>;
    ONNX_OPS_UNROLL
    for (int i = 0; i < kLongest; ++i) {
      // Counting backwards, a value's count peaks at its last occurrence.
      int count = 1;
      ONNX_OPS_UNROLL
      for (int j = 0; j < i; ++j) count += keys[j] == keys[i];
      if (i < length && !rows.is_nan(keys[i]) && beats(count, keys[i], most, winner)) {
        most = count;
        winner = keys[i];
        index = i;
      }
    }
    rows.store(row, index);
  }

  Rows<Key> rows;
};

template <class Key>
void find_modes(const gpu::Queue& queue, const Rows<Key>& rows) {
  if (rows.length <= 8) return queue.for_each(rows.count, ComparePairs<Key, 8>{rows});
  if (rows.length <= 16) return queue.for_each(rows.count, ComparePairs<Key, 16>{rows});
  if (rows.length <= kTileSize) return count_in_tiles(queue, rows);
  count_by_sorting(queue, rows);
}

struct CudaKernel {
  explicit CudaKernel(const Node& node) : attributes(node) {}

  void enqueue(const gpu::Queue& queue) const {
    const Plan plan = make_plan(attributes, queue.context);
    if (plan.layout.rows() == 0) return;
    with_width(static_cast<int64_t>(size_of(plan.type)),
               [&]<class Key>(Key) { find_modes(queue, Rows<Key>(plan)); });
  }

  Attributes attributes;
};

const gpu::Registration<CudaKernel> registration(signature());

}  // namespace
}  // namespace onnx_ops::mode
