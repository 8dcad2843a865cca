// One run's tensors, allocator and thread pool, taken from onnxruntime.
#pragma once

#include <mutex>
#include <new>

#include "adapter/api.h"
#include "core/context.h"

namespace onnx_ops::adapter {

class OrtContext : public Context {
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

 protected:
  Ort::KernelContext context_;
  OrtAllocator* allocator_ = nullptr;

 private:
  static constexpr std::align_val_t kAlignment{64};

  void* allocate(size_t bytes) override {
#if defined(__SANITIZE_ADDRESS__)
    // The runtime pads and pools its allocations, which would hide an overrun.
    if (void* exact = operator new(bytes, kAlignment, std::nothrow)) return exact;
    fail("out of memory for ", bytes, " bytes of scratch");
#endif
    std::call_once(allocator_found_, [&] {
      allocator_ =
          context_.GetAllocator(*Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault));
    });
    void* memory = allocator_->Alloc(allocator_, bytes);
    if (!memory) fail("out of memory for ", bytes, " bytes of scratch");
    return memory;
  }

  void release(void* memory) override {
#if defined(__SANITIZE_ADDRESS__)
    if (!allocator_) return operator delete(memory, kAlignment);
#endif
    allocator_->Free(allocator_, memory);
  }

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

  Isa isa_;
  std::once_flag allocator_found_;
};

// The same for the CUDA provider, where scratch memory belongs to the run's stream.
class OrtCudaContext final : public OrtContext {
 public:
  using OrtContext::OrtContext;

  void* stream() const { return context_.GetGPUComputeStream(); }

 private:
  void* allocate(size_t bytes) override {
    // Every operator's first input is on the device.
    const OrtMemoryInfo* device = context_.GetInput(0).GetTensorMemoryInfo();
    if (!allocator_) allocator_ = context_.GetAllocator(*device);
    void* memory = nullptr;
    Ort::ThrowOnError(Ort::GetApi().KernelContext_GetScratchBuffer(context_.GetOrtKernelContext(),
                                                                   device, bytes, &memory));
    if (!memory) fail("out of device memory for ", bytes, " bytes of scratch");
    return memory;
  }
};

}  // namespace onnx_ops::adapter
