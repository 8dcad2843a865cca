// Instruction sets, and run-time dispatch to code compiled once for each.
//
//   kernel.h          template <Isa> void scale(float* x, int64_t count);
//   kernel.simd.cc    template <> void scale<kIsa>(float* x, int64_t count) { ... }
//   cpu.cc            dispatch(context.isa(), [&]<Isa isa>() { scale<isa>(x, count); });
#pragma once

#include <string_view>

namespace onnx_ops {

// Baseline is SSE2 on x86-64 and NEON on AArch64. AVX2 and AVX-512 are x86-64-v3 and -v4.
enum class Isa { kBaseline, kAvx2, kAvx512 };

#if defined(__aarch64__)
constexpr bool kBaselineIsNeon = true;
#else
constexpr bool kBaselineIsNeon = false;
#endif

Isa best_isa();

// Fails on a name that is unknown, or that this processor lacks.
Isa isa_named(std::string_view name);

template <class Function>
decltype(auto) dispatch([[maybe_unused]] Isa isa, Function&& function) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx512) return function.template operator()<Isa::kAvx512>();
  if (isa == Isa::kAvx2) return function.template operator()<Isa::kAvx2>();
#endif
  return function.template operator()<Isa::kBaseline>();
}

}  // namespace onnx_ops
