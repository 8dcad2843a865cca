// Building blocks of the functors, which compile for the host and the device alike.
#pragma once

#include <bit>
#include <cstdint>
#include <cuda/atomic>

#if defined(__CUDACC__)
#define ONNX_OPS_HOST_DEVICE __host__ __device__
#else
#define ONNX_OPS_HOST_DEVICE
#endif

// Arrays stay in registers only if every loop over them is unrolled.
#if defined(__CUDA_ARCH__)
#define ONNX_OPS_UNROLL _Pragma("unroll")
#else
#define ONNX_OPS_UNROLL
#endif

namespace onnx_ops::gpu {

// The widest access that a thread can make.
constexpr int kVectorBytes = 16;

inline bool is_aligned(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer) % kVectorBytes == 0;
}

constexpr size_t widest_access(size_t bytes) {
  return bytes % kVectorBytes == 0 ? kVectorBytes : bytes & (~bytes + 1);
}

// Elements that are loaded and stored together.
template <class T, int kCount>
struct alignas(widest_access(sizeof(T) * kCount)) Pack {
  T at[kCount];

  static ONNX_OPS_HOST_DEVICE Pack load(const T* source) {
    return *reinterpret_cast<const Pack*>(source);
  }
  ONNX_OPS_HOST_DEVICE void store(T* target) const { *reinterpret_cast<Pack*>(target) = *this; }
};

// A GPU has no instruction for division; this multiplies by a reciprocal. Exact below 2^63.
class Divisor {
 public:
  Divisor() : Divisor(1) {}
  explicit Divisor(int64_t value)
      : value_(value),
        shift_(static_cast<int>(std::bit_width(static_cast<uint64_t>(value - 1)))),
        reciprocal_(
            static_cast<uint64_t>(((__uint128_t{1} << (63 + shift_)) + value - 1) / value)) {}

  ONNX_OPS_HOST_DEVICE int64_t value() const { return value_; }

  // Divides `number` in place, and returns the remainder.
  ONNX_OPS_HOST_DEVICE int64_t take_from(int64_t& number) const {
    const __uint128_t product = __uint128_t{reciprocal_} * (static_cast<uint64_t>(number) << 1);
    const auto quotient = static_cast<int64_t>(static_cast<uint64_t>(product >> 64) >> shift_);
    const int64_t remainder = number - quotient * value_;
    number = quotient;
    return remainder;
  }

 private:
  int64_t value_;
  int shift_;
  uint64_t reciprocal_;
};

// These look first: most threads lose, and writes to one address take turns.
template <class T>
ONNX_OPS_HOST_DEVICE void atomic_max(T& target, T value) {
  const cuda::atomic_ref<T, cuda::thread_scope_device> atom(target);
  if (atom.load(cuda::memory_order_relaxed) < value)
    atom.fetch_max(value, cuda::memory_order_relaxed);
}

template <class T>
ONNX_OPS_HOST_DEVICE void atomic_min(T& target, T value) {
  const cuda::atomic_ref<T, cuda::thread_scope_device> atom(target);
  if (atom.load(cuda::memory_order_relaxed) > value)
    atom.fetch_min(value, cuda::memory_order_relaxed);
}

// Threads that share memory. They work in steps, and all of them must take every step.
struct Block {
  static constexpr int kThreads = 256;

  // Calls function(0) to function(count - 1) in any order, and waits. True if any call was.
  template <class Function>
  ONNX_OPS_HOST_DEVICE bool any(int count, const Function& function) const {
    bool found = false;
#if defined(__CUDA_ARCH__)
    for (int i = threadIdx.x; i < count; i += kThreads) found |= function(i);
    return __syncthreads_or(found);
#else
    // Odd items first, then even ones backwards, to expose a step that relies on an order.
    for (int i = 1; i < count; i += 2) found |= function(i);
    for (int i = (count - 1) & ~1; i >= 0; i -= 2) found |= function(i);
    return found;
#endif
  }

  template <class Function>
  ONNX_OPS_HOST_DEVICE void each(int count, const Function& function) const {
    any(count, [&](int i) { return function(i), false; });
  }

  static ONNX_OPS_HOST_DEVICE void add(int& shared, int value) {
#if defined(__CUDA_ARCH__)
    atomicAdd(&shared, value);
#else
    shared += value;
#endif
  }

  static ONNX_OPS_HOST_DEVICE void raise(int& shared, int value) {
#if defined(__CUDA_ARCH__)
    atomicMax(&shared, value);
#else
    shared = shared < value ? value : shared;
#endif
  }
};

struct StartsRun {
  const uint64_t* keys;

  ONNX_OPS_HOST_DEVICE bool operator()(int64_t i) const { return i == 0 || keys[i] != keys[i - 1]; }
};

}  // namespace onnx_ops::gpu
