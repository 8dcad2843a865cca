// The library's only entry point.
#include <deque>
#include <map>
#include <mutex>

#include "adapter/custom_op.h"

namespace onnx_ops::adapter {
namespace {

constexpr const char* kInstructionSetKey = "onnx_ops.instruction_set";
constexpr const char* kStagedKey = "onnx_ops.stage_cuda";
// The library sets these two. The first tells the caller whether it has CUDA kernels.
constexpr const char* kCudaKey = "onnx_ops.has_cuda";
constexpr const char* kRegisteredKey = "onnx_ops.registered";

// onnxruntime infers output types from the kernel whose input types match, so it needs one
// registration for every combination.
std::vector<std::vector<DType>> type_combinations(const Signature& signature) {
  std::vector<std::vector<DType>> combinations(1);
  for (const auto& group : signature.type_groups) {
    std::vector<std::vector<DType>> longer;
    for (const auto& start : combinations) {
      for (DType type : group) longer.emplace_back(start).push_back(type);
    }
    combinations = std::move(longer);
  }
  return combinations;
}

bool has_cuda_kernel(const Operator& definition) {
  return std::ranges::any_of(registered_operators(), [&](const Operator& other) {
    return other.device == Device::kCuda &&
           std::string_view(other.signature.name) == definition.signature.name;
  });
}

struct Domain {
  explicit Domain(Settings settings) {
    for (const Operator& definition : registered_operators()) {
      if (settings.staged && definition.device == Device::kCpu && has_cuda_kernel(definition))
        continue;
      for (const auto& types : type_combinations(definition.signature)) {
        handle.Add(&ops.emplace_back(definition, types, settings));
      }
    }
  }

  Ort::CustomOpDomain handle{"onnx_ops"};
  std::deque<CustomOp> ops;
};

OrtCustomOpDomain* domain_for(Settings settings) {
  static std::mutex mutex;
  // Never destroyed: the runtime may be gone by the time that this library's destructors run.
  static auto& domains = *new std::map<Settings, Domain>;
  const std::lock_guard lock(mutex);
  return domains.try_emplace(settings, settings).first->second.handle;
}

void register_on(Ort::UnownedSessionOptions options) {
  const Isa isa = options.HasConfigEntry(kInstructionSetKey)
                      ? isa_named(options.GetConfigEntry(kInstructionSetKey))
                      : best_isa();
  const bool staged = options.HasConfigEntry(kStagedKey);
  if (staged && !gpu::run_staged) fail(kStagedKey, " needs one of the CUDA test libraries");
  const std::string mark = std::to_string(static_cast<int>(isa));
  // Options are often reused, and a domain added twice fails the session.
  if (options.HasConfigEntry(kRegisteredKey)) {
    if (options.GetConfigEntry(kRegisteredKey) == mark) return;
    fail(kInstructionSetKey, " changed after these options were first used; make new ones");
  }
  options.Add(domain_for({isa, staged}));
  const bool has_cuda = std::ranges::any_of(registered_operators(), has_cuda_kernel);
  options.AddConfigEntry(kCudaKey, has_cuda ? "1" : "0");
  options.AddConfigEntry(kRegisteredKey, mark.c_str());
}

}  // namespace
}  // namespace onnx_ops::adapter

extern "C" [[gnu::visibility("default")]] OrtStatus* RegisterCustomOps(OrtSessionOptions* options,
                                                                       const OrtApiBase* base) {
  using namespace onnx_ops::adapter;
  const OrtApi* api = base->GetApi(kApiVersion);
  if (!api) return base->GetApi(1)->CreateStatus(ORT_FAIL, "onnx_ops needs onnxruntime 1.20+");
  static std::once_flag bound;
  std::call_once(bound, [&] { Ort::InitApi(api); });
  return status_of("onnx_ops", [&] { register_on(Ort::UnownedSessionOptions(options)); });
}
