// What a kernel may ask of the runtime during one run.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>

#include "core/error.h"
#include "core/isa.h"
#include "core/tensor.h"

namespace onnx_ops {

class Context;

struct ScratchDeleter {
  Context* context = nullptr;
  void operator()(void* memory) const;
};

// Uninitialised memory from the runtime's allocator. It must not outlive the run.
template <class T>
using Scratch = std::unique_ptr<T[], ScratchDeleter>;

class Context {
 public:
  virtual std::optional<Tensor> optional_input(size_t index) = 0;
  Tensor input(size_t index) { return optional_input(index).value(); }

  virtual bool wants_output(size_t index) = 0;
  virtual void* output(size_t index, const Shape& shape) = 0;

  virtual Isa isa() const = 0;

  // Aligned to 64 bytes. Tasks may call this too.
  template <class T>
  Scratch<T> scratch(int64_t count) {
    const int64_t bytes = checked_mul(std::max<int64_t>(count, 1), sizeof(T), "scratch size");
    return Scratch<T>(static_cast<T*>(allocate(static_cast<size_t>(bytes))), {this});
  }

  // Runs task(0) to task(count - 1) on the runtime's pool, and rethrows the error of the lowest
  // task that failed. The thread count is unknown, so split by the amount of work. Never nest.
  template <class Task>
  void parallel_for(int64_t count, const Task& task) {
    if (count == 1) {
      task(int64_t{0});
    } else if (count > 1) {
      run_tasks(
          count, [](const void* state, int64_t i) { (*static_cast<const Task*>(state))(i); },
          &task);
    }
  }

  // Runs task(begin, end) over [0, count) in ranges of `grain` items.
  template <class Task>
  void parallel_ranges(int64_t count, int64_t grain, const Task& task) {
    grain = std::max<int64_t>(grain, 1);
    parallel_for(ceil_div(count, grain),
                 [&](int64_t i) { task(i * grain, std::min(count, (i + 1) * grain)); });
  }

 protected:
  friend ScratchDeleter;
  ~Context() = default;

  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) = 0;
  virtual void run_tasks(int64_t count, void (*task)(const void*, int64_t), const void* state) = 0;
};

inline void ScratchDeleter::operator()(void* memory) const { context->release(memory); }

}  // namespace onnx_ops
