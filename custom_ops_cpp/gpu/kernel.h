// What the adapter knows of a CUDA kernel. It needs no CUDA header.
#pragma once

#include "core/operator.h"

namespace onnx_ops::gpu {

// Registered with `Device::kCuda`. Its context holds device memory, but for `Port::on_host` inputs.
class DeviceKernel : public Kernel {
 public:
  // Queues the work on a cudaStream_t, and may return before it is done.
  virtual void launch(Context& context, void* stream) const = 0;

 private:
  void run(Context&) const final { fail("a CUDA kernel needs a stream"); }
};

// Runs a kernel on tensors in host memory, by way of copies. Null except in the test libraries.
inline void (*run_staged)(const DeviceKernel&, const Signature&, Context&) = nullptr;

}  // namespace onnx_ops::gpu
