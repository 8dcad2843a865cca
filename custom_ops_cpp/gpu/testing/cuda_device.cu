#include "gpu/queue.h"
#include "gpu/testing/device.h"

namespace onnx_ops::gpu {
namespace {

class CudaDevice final : public TestDevice {
 public:
  CudaDevice() {
    // Freed memory stays in the pool, as it does in onnxruntime's arena.
    cudaMemPool_t pool;
    uint64_t keep = UINT64_MAX;
    check(cudaDeviceGetDefaultMemPool(&pool, 0), "open the GPU");
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep), "set up the pool");
    // Non-blocking, so that work sent to the default stream by mistake races, and is noticed.
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
    check(cudaEventCreate(&start_), "create an event");
    check(cudaEventCreate(&stop_), "create an event");
  }

  ~CudaDevice() override {
    note(cudaEventDestroy(start_));
    note(cudaEventDestroy(stop_));
    note(cudaStreamDestroy(stream_));
  }

  void* stream() override { return stream_; }

  void* allocate(size_t bytes) override {
    void* memory;
    check(cudaMallocAsync(&memory, bytes, stream_), "allocate memory");
    return memory;
  }

  void release(void* memory) override { note(cudaFreeAsync(memory, stream_)); }

  void upload(void* device, const void* host, size_t bytes) override { copy(device, host, bytes); }
  void download(void* host, const void* device, size_t bytes) override {
    copy(host, device, bytes);
  }

  float milliseconds_of(const std::function<void()>& enqueue) override {
    check(cudaEventRecord(start_, stream_), "record an event");
    enqueue();
    check(cudaEventRecord(stop_, stream_), "record an event");
    check(cudaEventSynchronize(stop_), "finish the queued work");
    float milliseconds;
    check(cudaEventElapsedTime(&milliseconds, start_, stop_), "read the time");
    return milliseconds;
  }

 private:
  // For destructors, which cannot throw.
  static void note(cudaError_t status) {
    if (status != cudaSuccess) std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
  }

  void copy(void* target, const void* source, size_t bytes) {
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "copy a tensor");
    check(cudaStreamSynchronize(stream_), "copy a tensor");
  }

  cudaStream_t stream_;
  cudaEvent_t start_, stop_;
};

}  // namespace

std::unique_ptr<TestDevice> TestDevice::open() { return std::make_unique<CudaDevice>(); }

}  // namespace onnx_ops::gpu
