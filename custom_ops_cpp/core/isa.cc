#include "core/isa.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace onnx_ops {

Isa best_isa() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return Isa::kBaseline;
  }
  const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return avx512 ? Isa::kAvx512 : Isa::kAvx2;
#else
  return Isa::kBaseline;
#endif
}

Isa isa_named(std::string_view name) {
  constexpr std::array<std::string_view, 3> kNames = {"baseline", "avx2", "avx512"};
  const auto found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) fail("unknown instruction set '", name, "'; use one of ", kNames);
  const auto isa = static_cast<Isa>(found - kNames.begin());
  if (isa > best_isa()) fail("this processor lacks the instruction set '", name, "'");
  return isa;
}

}  // namespace onnx_ops
