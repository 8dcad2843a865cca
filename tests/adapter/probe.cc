// Operators that expose the adapter's attributes and the dispatches, for test_adapter.py.
#include <algorithm>

#include "core/operator.h"

namespace onnx_ops {
namespace {

// Returns the attribute `one`, which defaults to -1, followed by `many`.
class EchoFloats final : public Kernel {
 public:
  explicit EchoFloats(const Node& node) : numbers_{node.real("one").value_or(-1)} {
    const auto many = node.reals("many").value_or(std::vector<float>{});
    numbers_.insert(numbers_.end(), many.begin(), many.end());
  }

  void run(Context& context) const override {
    void* y = context.output(0, {static_cast<int64_t>(numbers_.size())});
    std::ranges::copy(numbers_, static_cast<float*>(y));
  }

 private:
  std::vector<float> numbers_;
};

// Takes a type or a width, and returns the bytes of the element that the function `how` picks.
class Dispatch final : public Kernel {
 public:
  explicit Dispatch(const Node& node) : how_(node.text("how").value()) {}

  void run(Context& context) const override {
    *static_cast<int64_t*>(context.output(0, {})) = bytes_for(*context.input(0).as<int64_t>());
  }

 private:
  size_t bytes_for(int64_t x) const {
    if (how_ == "width") return with_width(x, [](auto word) { return sizeof word; });
    if (how_ == "size") return size_of(static_cast<DType>(x));
    return Types<DType::kFloat16, DType::kInt64>::dispatch(
        static_cast<DType>(x), []<DType kType>() { return sizeof(BitsOf<kType>); });
  }

  std::string how_;
};

const Registration<EchoFloats> echo(
    {"EchoFloats", {{DType::kInt64}, {DType::kFloat32}}, {{0}}, {{1}}});
const Registration<Dispatch> dispatcher({"Dispatch", {{DType::kInt64}}, {{0}}, {{0}}});

}  // namespace
}  // namespace onnx_ops
