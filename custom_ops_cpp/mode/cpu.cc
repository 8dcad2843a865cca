#include "mode/cpu.h"

namespace onnx_ops::mode {
namespace {

// Comparing takes its vectors from rows that follow each other, or from many side by side.
bool comparing_pays(const Plan& plan, Isa isa) {
  const auto [outer, length, inner] = plan.layout;
  return isa != Isa::kBaseline && (length == 2 || length == 3) && (inner == 1 || inner >= 256);
}

// Sorting costs log(length)^2 / lanes an element and counting a constant, so the wider the vector,
// the longer the rows that are worth sorting.
bool sorting_pays(const Plan& plan, Isa isa) {
  const auto width = static_cast<int64_t>(size_of(plan.type));
  const int64_t lanes = (16 << static_cast<int>(isa)) / width;
  const int64_t length = plan.layout.length;
  if (length <= 32) return true;
  if (2 * plan.layout.rows() < lanes) return false;
  if (width == 1) return length <= UINT8_MAX;
  // Counting would have to copy these, and labels sort at twice the lanes.
  if (lanes == 4 && plan.type == DType::kInt64 && plan.layout.inner > 1) return length <= 256;
  if (lanes < 8) return length <= 128;
  // Integers mostly lie close together, where counting needs no hash.
  using enum DType;
  const bool is_float = plan.type == kFloat16 || plan.type == kFloat32 || plan.type == kFloat64;
  return length <= (is_float ? std::min<int64_t>(256 * lanes, 4096) : 512);
}

class ModeKernel final : public Kernel {
 public:
  explicit ModeKernel(const Node& node) : attributes_(node) {}

  void run(Context& context) const override {
    const Plan plan = make_plan(attributes_, context);
    if (plan.layout.rows() == 0) return;
    dispatch(context.isa(), [&]<Isa isa>() {
      if (comparing_pays(plan, isa)) return compare_tiny_rows<isa>(plan, context);
      const bool sort = sorting_pays(plan, isa) && !rows_look_simple<isa>(plan);
      sort ? sort_short_rows<isa>(plan, context) : count_long_rows<isa>(plan, context);
    });
  }

 private:
  Attributes attributes_;
};

const Registration<ModeKernel> registration(signature());

}  // namespace
}  // namespace onnx_ops::mode
