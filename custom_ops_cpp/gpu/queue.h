// Everything that a CUDA kernel does to the device, in order on one stream.
//
// nvcc builds this on CUB. A plain C++ compiler builds it on Thrust's host back end, so that the
// kernels can be tested with no GPU: their sources are the same either way.
#pragma once

#include "gpu/functors.h"
#include "gpu/kernel.h"

namespace onnx_ops::gpu {

// A sort leaves its result in `data`, and needs as much room again.
struct SortBuffer {
  SortBuffer(Context& context, int64_t count)
      : data(context.scratch<uint64_t>(count)), spare(context.scratch<uint64_t>(count)) {}

  Scratch<uint64_t> data, spare;
};

// Scratch memory may be released while work on it is queued: its next user is later in the stream.
struct Queue {
  Context& context;
  void* stream;

  // Calls function(0) to function(count - 1), in any order.
  template <class Function>
  void for_each(int64_t count, Function function) const;

  // Calls function(i, Block, Shared&) for each i below count, on a block of threads.
  template <class Shared, class Function>
  void for_each_block(int64_t count, Function function) const;

  // Stable, on the lowest `bits` bits of the keys. `payload` may be null.
  void sort(SortBuffer& keys, SortBuffer* payload, int64_t count, int bits) const;

  // Lists the positions at which a run of equal keys starts.
  void find_runs(const uint64_t* keys, int64_t count, int64_t* starts, int64_t* runs) const;

  void fill(void* memory, uint8_t byte, int64_t bytes) const;

  // Waits for the stream.
  void download(void* host, const void* device, int64_t bytes) const;
};

// Adds a kernel, made of `ConcreteKernel::enqueue(const Queue&)`, to the CUDA provider.
template <class ConcreteKernel>
class Registration {
 public:
  explicit Registration(Signature signature) : registration_(std::move(signature), Device::kCuda) {}

 private:
  struct Launcher final : DeviceKernel {
    explicit Launcher(const Node& node) : kernel(node) {}
    void launch(Context& context, void* stream) const override {
      kernel.enqueue(Queue{context, stream});
    }

    ConcreteKernel kernel;
  };

  onnx_ops::Registration<Launcher> registration_;
};

}  // namespace onnx_ops::gpu

#if defined(__CUDACC__)
#include "gpu/launch.cuh"
#else
#include "gpu/testing/host_launch.h"
#endif
