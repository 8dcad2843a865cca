// How an operator describes itself to the adapter.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/context.h"

namespace onnx_ops {

// What a kernel may ask about its node while it is constructed.
class Node {
 public:
  // Empty when the attribute is absent. One of another type is an error.
  virtual std::optional<int64_t> integer(const char* name) const = 0;
  virtual std::optional<std::vector<int64_t>> integers(const char* name) const = 0;
  virtual std::optional<float> real(const char* name) const = 0;
  virtual std::optional<std::vector<float>> reals(const char* name) const = 0;
  virtual std::optional<std::string> text(const char* name) const = 0;

  // Empty unless the input is the same in every run.
  virtual std::optional<Tensor> constant_input(size_t index) const = 0;

  virtual Isa isa() const = 0;

 protected:
  ~Node() = default;
};

// Immutable once constructed: concurrent runs share one kernel.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void run(Context& context) const = 0;
};

struct Port {
  // Index into Signature::type_groups. Ports of one group have the same type.
  size_t type_group;
  bool optional = false;
  // Stays in host memory whatever the device.
  bool on_host = false;
};

struct Signature {
  const char* name;
  std::vector<std::vector<DType>> type_groups;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

enum class Device { kCpu, kCuda };

struct Operator {
  Signature signature;
  Device device;
  std::unique_ptr<Kernel> (*create)(const Node&);
};

inline std::vector<Operator>& registered_operators() {
  static std::vector<Operator> operators;
  return operators;
}

// A global of this type adds a kernel to the library.
template <class ConcreteKernel>
struct Registration {
  explicit Registration(Signature signature, Device device = Device::kCpu) {
    registered_operators().push_back(
        {std::move(signature), device, [](const Node& node) -> std::unique_ptr<Kernel> {
           return std::make_unique<ConcreteKernel>(node);
         }});
  }
};

}  // namespace onnx_ops
