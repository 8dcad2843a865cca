// For `*.simd.cc` files alone, which the build compiles once per instruction set.
//
// Keep all but the entry points in an unnamed namespace, or the copies collide at link time. Define
// no global that needs a constructor: it would run at load time, on any processor.
#pragma once

// Before GCC 13, its own AVX-512 intrinsics trip these warnings.
#if defined(__AVX512BW__) && !defined(__clang__) && __GNUC__ < 13
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

#include <xsimd/xsimd.hpp>

#include "core/isa.h"

namespace onnx_ops {

#if defined(__AVX512BW__)
constexpr Isa kIsa = Isa::kAvx512;
#elif defined(__AVX2__)
constexpr Isa kIsa = Isa::kAvx2;
#else
constexpr Isa kIsa = Isa::kBaseline;
#endif

constexpr int64_t kCacheLine = 64;

template <class T>
using Batch = xsimd::batch<T, xsimd::default_arch>;

}  // namespace onnx_ops
