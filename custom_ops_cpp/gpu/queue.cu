#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include "gpu/queue.h"

namespace onnx_ops::gpu {
namespace {

// CUB is called twice: to ask how much temporary memory it needs, and to do the work.
template <class Algorithm>
void run_cub(Context& context, const char* action, const Algorithm& algorithm) {
  size_t bytes = 0;
  check(algorithm(nullptr, bytes), action);
  const auto temporary = context.scratch<char>(static_cast<int64_t>(bytes));
  check(algorithm(temporary.get(), bytes), action);
}

}  // namespace

void Queue::sort(SortBuffer& keys, SortBuffer* payload, int64_t count, int bits) const {
  if (count == 0 || bits == 0) return;
  const auto on = static_cast<cudaStream_t>(stream);
  cub::DoubleBuffer<uint64_t> sorted(keys.data.get(), keys.spare.get()), carried;
  if (payload) carried = {payload->data.get(), payload->spare.get()};
  run_cub(context, "sort", [&](void* temporary, size_t& bytes) {
    using Sort = cub::DeviceRadixSort;
    return payload ? Sort::SortPairs(temporary, bytes, sorted, carried, count, 0, bits, on)
                   : Sort::SortKeys(temporary, bytes, sorted, count, 0, bits, on);
  });
  if (sorted.selector) keys.data.swap(keys.spare);
  if (payload && carried.selector) payload->data.swap(payload->spare);
}

void Queue::find_runs(const uint64_t* keys, int64_t count, int64_t* starts, int64_t* runs) const {
  run_cub(context, "find runs", [&](void* temporary, size_t& bytes) {
    return cub::DeviceSelect::If(temporary, bytes, thrust::counting_iterator<int64_t>(0), starts,
                                 runs, count, StartsRun{keys}, static_cast<cudaStream_t>(stream));
  });
}

void Queue::fill(void* memory, uint8_t byte, int64_t bytes) const {
  if (bytes == 0) return;
  check(cudaMemsetAsync(memory, byte, bytes, static_cast<cudaStream_t>(stream)), "fill memory");
}

void Queue::download(void* host, const void* device, int64_t bytes) const {
  const auto on = static_cast<cudaStream_t>(stream);
  check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, on), "copy to the host");
  check(cudaStreamSynchronize(on), "finish the queued work");
}

}  // namespace onnx_ops::gpu
