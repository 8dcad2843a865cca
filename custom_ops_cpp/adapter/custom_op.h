// One operator with one choice of types, in the form that onnxruntime registers.
#pragma once

#include "adapter/context.h"
#include "adapter/node.h"
#include "gpu/kernel.h"

namespace onnx_ops::adapter {

struct Settings {
  Isa isa;
  // For tests: CUDA kernels replace the CPU provider's own.
  bool staged;

  auto operator<=>(const Settings&) const = default;
};

class CustomOp : public OrtCustomOp {
 public:
  CustomOp(const Operator& definition, std::vector<DType> types, Settings settings)
      : OrtCustomOp{}, definition_(definition), types_(std::move(types)), settings_(settings) {
    using Op = const OrtCustomOp*;
    version = kApiVersion;
    GetName = [](Op op) { return signature(op).name; };
    GetExecutionProviderType = [](Op op) {
      return self(op).on_cuda_provider() ? "CUDAExecutionProvider" : "CPUExecutionProvider";
    };
    GetStartVersion = GetEndVersion = [](Op) { return 1; };
    GetInputTypeCount = [](Op op) { return signature(op).inputs.size(); };
    GetOutputTypeCount = [](Op op) { return signature(op).outputs.size(); };
    GetInputType = [](Op op, size_t i) { return self(op).type_of(signature(op).inputs[i]); };
    GetOutputType = [](Op op, size_t i) { return self(op).type_of(signature(op).outputs[i]); };
    GetInputCharacteristic = [](Op op, size_t i) { return presence(signature(op).inputs[i]); };
    GetOutputCharacteristic = [](Op op, size_t i) { return presence(signature(op).outputs[i]); };
    GetInputMemoryType = [](Op op, size_t i) {
      return signature(op).inputs[i].on_host ? OrtMemTypeCPUInput : OrtMemTypeDefault;
    };
    CreateKernelV2 = [](Op op, const OrtApi*, const OrtKernelInfo* info, void** instance) {
      return self(op).create(info, instance);
    };
    KernelComputeV2 = [](void* pointer, OrtKernelContext* raw_context) {
      const Instance& instance = *static_cast<const Instance*>(pointer);
      return status_of(instance.name, [&] { instance.op.run(*instance.kernel, raw_context); });
    };
    KernelDestroy = [](void* instance) { delete static_cast<Instance*>(instance); };
  }

 private:
  struct Instance {
    std::unique_ptr<Kernel> kernel;
    std::string name;
    const CustomOp& op;
  };

  static const CustomOp& self(const OrtCustomOp* op) { return *static_cast<const CustomOp*>(op); }
  static const Signature& signature(const OrtCustomOp* op) {
    return self(op).definition_.signature;
  }
  static OrtCustomOpInputOutputCharacteristic presence(const Port& port) {
    return port.optional ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED;
  }

  ONNXTensorElementDataType type_of(const Port& port) const {
    return static_cast<ONNXTensorElementDataType>(types_[port.type_group]);
  }

  bool on_cuda_provider() const { return definition_.device == Device::kCuda && !settings_.staged; }

  void run(const Kernel& kernel, OrtKernelContext* raw_context) const {
    if (on_cuda_provider()) {
      OrtCudaContext context(raw_context, settings_.isa);
      return static_cast<const gpu::DeviceKernel&>(kernel).launch(context, context.stream());
    }
    OrtContext context(raw_context, settings_.isa);
    if (definition_.device == Device::kCpu) return kernel.run(context);
    gpu::run_staged(static_cast<const gpu::DeviceKernel&>(kernel), definition_.signature, context);
  }

  OrtStatus* create(const OrtKernelInfo* info, void** instance) const {
    const std::string name = definition_.signature.name;
    // The runtime names the node in errors from a run, but not in these.
    return status_of(name + " node '" + Ort::ConstKernelInfo(info).GetNodeName() + "'", [&] {
      *instance = new Instance{definition_.create(OrtNodeView(info, settings_.isa)), name, *this};
    });
  }

  const Operator& definition_;
  std::vector<DType> types_;
  Settings settings_;
};

}  // namespace onnx_ops::adapter
