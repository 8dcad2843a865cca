// Queue's launches, on Thrust's host back end. Include gpu/queue.h rather than this.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include <cstring>

namespace onnx_ops::gpu {

// Imitated device memory can be touched only while one of these lives. Host code that follows a
// device pointer then crashes, as it would beside a GPU.
class DeviceAccess {
 public:
  explicit DeviceAccess(void* stream);
  DeviceAccess(const DeviceAccess&) = delete;
  ~DeviceAccess();

 private:
  void* stream_;
};

template <class Function>
void Queue::for_each(int64_t count, Function function) const {
  const DeviceAccess access(stream);
  // From both ends in turn, to expose a functor that relies on an order.
  thrust::for_each_n(thrust::host, thrust::counting_iterator<int64_t>(0), count,
                     [&](int64_t i) { function(i % 2 ? i / 2 : count - 1 - i / 2); });
}

template <class Shared, class Function>
void Queue::for_each_block(int64_t count, Function function) const {
  for_each(count, [&](int64_t i) {
    Shared shared;
    std::memset(&shared, 0x5a, sizeof(shared));
    function(i, Block{}, shared);
  });
}

}  // namespace onnx_ops::gpu
