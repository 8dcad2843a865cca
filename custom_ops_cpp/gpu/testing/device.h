// A stream and memory for one staged run: a GPU's, or the host's imitation of them.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace onnx_ops::gpu {

class TestDevice {
 public:
  static std::unique_ptr<TestDevice> open();
  virtual ~TestDevice() = default;

  virtual void* stream() = 0;
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) = 0;
  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  virtual void download(void* host, const void* device, size_t bytes) = 0;

  // Runs `enqueue`, waits for the stream, and returns the time that the queued work took.
  virtual float milliseconds_of(const std::function<void()>& enqueue) = 0;
};

}  // namespace onnx_ops::gpu
