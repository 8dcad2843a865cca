#include "mode/plan.h"

namespace onnx_ops::mode {

Signature signature() {
  return {"Mode",
          {ElementTypes::list(), {DType::kInt64}},
          {{0}},
          {{0}, {.type_group = 1, .optional = true}}};
}

Attributes::Attributes(const Node& node) : axis(node.integer("axis").value_or(-1)) {
  const int64_t keepdims = node.integer("keepdims").value_or(0);
  if (keepdims != 0 && keepdims != 1) fail("keepdims must be 0 or 1, got ", keepdims);
  keep_axis = keepdims == 1;
}

Plan make_plan(const Attributes& attributes, Context& context) {
  const Tensor x = context.input(0);
  // A scalar is a row of one element.
  const int64_t rank = std::max<int64_t>(x.rank(), 1);
  if (attributes.axis < -rank || attributes.axis >= rank) {
    fail("axis ", attributes.axis, " is out of range for shape ", x.shape, "; use ", -rank, " to ",
         rank - 1);
  }
  Layout layout{1, 1, 1};
  Shape shape = x.shape;
  if (x.rank() > 0) {
    const auto axis = shape.begin() + (attributes.axis + rank) % rank;
    if (*axis == 0) {
      fail("axis ", attributes.axis, " of shape ", shape, " is empty, so it has no mode");
    }
    if (std::ranges::count(shape, 0) > 0) {
      layout.outer = 0;
    } else {
      layout = {checked_product({shape.begin(), axis}, "the input's size"), *axis,
                checked_product({axis + 1, shape.end()}, "the input's size")};
    }
    *axis = 1;
    if (!attributes.keep_axis) shape.erase(axis);
  }
  void* values = context.output(0, shape);
  void* indices = context.wants_output(1) ? context.output(1, shape) : nullptr;
  return {x.type, layout, x.data, values, static_cast<int64_t*>(indices)};
}

}  // namespace onnx_ops::mode
