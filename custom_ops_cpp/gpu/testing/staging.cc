// Lets onnxruntime's CPU provider run CUDA kernels, by copying their tensors to the device and
// back.
#include <atomic>

#include "gpu/kernel.h"
#include "gpu/testing/device.h"

namespace onnx_ops::gpu {
namespace {

std::atomic<float> last_milliseconds = 0;

class StagedContext final : public Context {
 public:
  StagedContext(const Signature& signature, Context& host, TestDevice& device)
      : host_(host), device_(device) {
    for (size_t i = 0; i < signature.inputs.size(); ++i) {
      auto& tensor = inputs_.emplace_back(host.optional_input(i));
      if (!tensor || signature.inputs[i].on_host) continue;
      const size_t bytes = bytes_of(tensor->shape, tensor->type);
      void* copy = mirror(tensor->data, bytes);
      if (copy) device.upload(copy, tensor->data, bytes);
      tensor->data = copy;
    }
    for (const Port& port : signature.outputs) output_types_.push_back(type_of(port, signature));
  }

  std::optional<Tensor> optional_input(size_t index) override { return inputs_.at(index); }
  bool wants_output(size_t index) override { return host_.wants_output(index); }
  Isa isa() const override { return host_.isa(); }

  void* output(size_t index, const Shape& shape) override {
    void* host = host_.output(index, shape);
    if (!host) return nullptr;
    const size_t bytes = bytes_of(shape, output_types_.at(index));
    void* copy = mirror(host, bytes);
    if (copy) outputs_.push_back({host, copy, bytes});
    return copy;
  }

  void download_outputs() {
    for (const auto& [host, copy, bytes] : outputs_) device_.download(host, copy, bytes);
  }

 private:
  struct Output {
    void *host, *copy;
    size_t bytes;
  };

  static size_t bytes_of(const Shape& shape, DType type) {
    if (std::ranges::count(shape, 0) > 0) return 0;
    return static_cast<size_t>(checked_product(shape, "a tensor's size")) * size_of(type);
  }

  DType type_of(const Port& output, const Signature& signature) const {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i] && signature.inputs[i].type_group == output.type_group)
        return inputs_[i]->type;
    }
    return signature.type_groups[output.type_group].front();
  }

  // As badly aligned as the original, since a user may bind any device pointer.
  void* mirror(const void* host, size_t bytes) {
    if (bytes == 0) return nullptr;
    const size_t offset = reinterpret_cast<uintptr_t>(host) % 16;
    return mirrors_.emplace_back(scratch<char>(static_cast<int64_t>(offset + bytes))).get() +
           offset;
  }

  void* allocate(size_t bytes) override { return device_.allocate(bytes); }
  void release(void* memory) override { device_.release(memory); }
  void run_tasks(int64_t, void (*)(const void*, int64_t), const void*) override {
    fail("a CUDA kernel has no thread pool");
  }

  Context& host_;
  TestDevice& device_;
  std::vector<std::optional<Tensor>> inputs_;
  std::vector<DType> output_types_;
  std::vector<Output> outputs_;
  std::vector<Scratch<char>> mirrors_;
};

void stage(const DeviceKernel& kernel, const Signature& signature, Context& host) {
  const auto device = TestDevice::open();
  StagedContext context(signature, host, *device);
  last_milliseconds = device->milliseconds_of([&] { kernel.launch(context, device->stream()); });
  context.download_outputs();
}

const auto kInstalled = run_staged = stage;

}  // namespace
}  // namespace onnx_ops::gpu

// The time of the last staged kernel, without the copies.
extern "C" [[gnu::visibility("default")]] float onnx_ops_staged_milliseconds() {
  return onnx_ops::gpu::last_milliseconds;
}
