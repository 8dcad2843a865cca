// Queue's launches, on a GPU. Include gpu/queue.h rather than this.
#pragma once

#include <cuda_runtime.h>

namespace onnx_ops::gpu {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Cleared, or the next run would report it as its own.
  cudaGetLastError();
  fail("CUDA could not ", action, ": ", cudaGetErrorString(status));
}

// Unless it is told how many blocks must be resident, the compiler spills registers to fit more.
// That is why `for_each` is not CUB's.
constexpr int kResidentBlocks = 3;

template <class Function>
__global__ void __launch_bounds__(Block::kThreads, kResidentBlocks)
    run_threads(int64_t first, int64_t count, Function function) {
  const int64_t i = (first + blockIdx.x) * Block::kThreads + threadIdx.x;
  if (i < count) function(i);
}

template <class Shared, class Function>
__global__ void __launch_bounds__(Block::kThreads, kResidentBlocks)
    run_blocks(int64_t first, Function function) {
  __shared__ Shared shared;
  function(first + blockIdx.x, Block{}, shared);
}

// One launch, unless there are more blocks than a grid holds.
template <class... Arguments>
void launch(void (*kernel)(int64_t, Arguments...), int64_t blocks, void* stream,
            Arguments... arguments) {
  for (int64_t first = 0; first < blocks; first += INT32_MAX) {
    const auto grid = static_cast<unsigned>(std::min<int64_t>(blocks - first, INT32_MAX));
    kernel<<<grid, Block::kThreads, 0, static_cast<cudaStream_t>(stream)>>>(first, arguments...);
    check(cudaGetLastError(), "launch a kernel");
  }
}

template <class Function>
void Queue::for_each(int64_t count, Function function) const {
  launch(run_threads<Function>, ceil_div(count, Block::kThreads), stream, count, function);
}

template <class Shared, class Function>
void Queue::for_each_block(int64_t count, Function function) const {
  launch(run_blocks<Shared, Function>, count, stream, function);
}

}  // namespace onnx_ops::gpu
