// One run's tensors, allocator and thread pool, taken from onnxruntime.
#pragma once

#include <mutex>

#include "adapter/api.h"
#include "core/context.h"

namespace onnx_ops::adapter {

class OrtContext final : public Context {
 public:
  OrtContext(OrtKernelContext* context, Isa isa) : context_(context), isa_(isa) {}
  OrtContext(const OrtContext&) = delete;
  ~OrtContext() {
    if (allocator_) Ort::GetApi().ReleaseAllocator(allocator_);
  }

  std::optional<Tensor> optional_input(size_t index) override {
    if (index >= context_.GetInputCount()) return std::nullopt;
    const auto value = context_.GetInput(index);
    if (!value) return std::nullopt;
    return view_of(value);
  }

  bool wants_output(size_t index) override { return index < context_.GetOutputCount(); }

  // Null for an empty tensor, and for an optional output that the node names "".
  void* output(size_t index, const Shape& shape) override {
    auto value = context_.GetOutput(index, shape);
    return value ? value.GetTensorMutableRawData() : nullptr;
  }

  Isa isa() const override { return isa_; }

 private:
  void* allocate(size_t bytes) override {
    std::call_once(allocator_found_, [&] {
      allocator_ =
          context_.GetAllocator(*Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault));
    });
    void* memory = allocator_->Alloc(allocator_, bytes);
    if (!memory) fail("out of memory for ", bytes, " bytes of scratch");
    return memory;
  }

  void release(void* memory) override { allocator_->Free(allocator_, memory); }

  void run_tasks(int64_t count, void (*task)(const void*, int64_t), const void* state) override {
    struct Job {
      void (*task)(const void*, int64_t);
      const void* state;
      std::mutex mutex = {};
      size_t failed_task = SIZE_MAX;
      std::exception_ptr error = nullptr;
    } job{task, state};
    // An exception that escapes on a worker hangs the run.
    const auto guarded = [](void* pointer, size_t index) {
      Job& job = *static_cast<Job*>(pointer);
      try {
        job.task(job.state, static_cast<int64_t>(index));
      } catch (...) {
        const std::lock_guard lock(job.mutex);
        if (index > job.failed_task) return;
        job.failed_task = index;
        job.error = std::current_exception();
      }
    };
    context_.ParallelFor(guarded, static_cast<size_t>(count), 0, &job);
    if (job.error) std::rethrow_exception(job.error);
  }

  Ort::KernelContext context_;
  Isa isa_;
  std::once_flag allocator_found_;
  OrtAllocator* allocator_ = nullptr;
};

}  // namespace onnx_ops::adapter
