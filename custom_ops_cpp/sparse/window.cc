#include "sparse/window.h"

#include <functional>
#include <numeric>
#include <utility>

namespace onnx_ops::sparse {
namespace {

// An absent attribute holds `least` throughout.
Shape read_list(const Node& node, const char* name, size_t length, int64_t least) {
  const Shape list = node.integers(name).value_or(Shape(length, least));
  const auto fits = [&](int64_t n) { return n >= least && n <= kMaxWindowArgument; };
  if (list.size() != length || !std::all_of(list.begin(), list.end(), fits)) {
    fail(name, " is ", list, "; give ", length, " integers from ", least, " to ",
         kMaxWindowArgument);
  }
  return list;
}

Shape read_kernel(const Node& node) {
  if (!node.integers("kernel_shape")) fail("the attribute kernel_shape is required");
  return read_list(node, "kernel_shape", 3, 1);
}

// Euclid's algorithm, for numbers with no common factor.
int64_t modular_inverse(int64_t number, int64_t modulus) {
  int64_t inverse = 1, next = 0;
  for (int64_t a = number, b = modulus; b != 0;) {
    inverse = std::exchange(next, inverse - a / b * next);
    a = std::exchange(b, a % b);
  }
  return (inverse % modulus + modulus) % modulus;
}

WindowAxis make_axis(int64_t kernel, int64_t stride, int64_t dilation, int64_t before,
                     int64_t after) {
  const int64_t common = std::gcd(stride, dilation);
  const int64_t tap_step = stride / common, window_step = dilation / common;
  const int64_t inverse = modular_inverse(window_step, tap_step);
  return {kernel, stride, dilation, before, after, common, tap_step, window_step, inverse};
}

template <class Member>
Shape each(const Window& window, Member member) {
  Shape list;
  for (const WindowAxis& axis : window.axes) list.push_back(std::invoke(member, axis));
  return list;
}

bool product_exceeds(const Shape& factors, int64_t limit) {
  return factors[0] * factors[1] > limit / factors[2];
}

}  // namespace

Window read_window(const Node& node) {
  const Shape kernel = read_kernel(node);
  const Shape strides = read_list(node, "strides", 3, 1);
  const Shape pads = read_list(node, "pads", 6, 0);
  const Shape dilations = read_list(node, "dilations", 3, 1);
  Window window;
  for (int i = 0; i < 3; ++i) {
    window.axes[i] = make_axis(kernel[i], strides[i], dilations[i], pads[i], pads[i + 3]);
  }
  const Shape windows = each(window, &WindowAxis::most_windows);
  if (product_exceeds(windows, kMaxWindowsPerSite)) {
    fail("with kernel_shape ", kernel, " and strides ", strides, " one site feeds ", windows,
         " windows along D, H and W; the limit is ", kMaxWindowsPerSite,
         " in all, so use a smaller kernel or a larger stride");
  }
  return window;
}

Window read_centred_window(const Node& node) {
  const Shape kernel = read_kernel(node);
  const Shape dilations = read_list(node, "dilations", 3, 1);
  Window window;
  for (int i = 0; i < 3; ++i) {
    window.axes[i] = make_axis(kernel[i], 1, dilations[i], kernel[i] / 2 * dilations[i],
                               (kernel[i] - 1) / 2 * dilations[i]);
  }
  return window;
}

int64_t count_taps(const Window& window) {
  const Shape kernel = each(window, &WindowAxis::kernel);
  if (product_exceeds(kernel, kMaxTaps)) {
    fail("kernel_shape ", kernel, " has too many taps; the limit is ", kMaxTaps);
  }
  return kernel[0] * kernel[1] * kernel[2];
}

Grid padded_grid(const Window& window, const Grid& grid) {
  Grid padded = grid;
  for (int i = 0; i < 3; ++i) {
    const WindowAxis& axis = window.axes[i];
    padded.size[i + 1] = checked_add(grid.size[i + 1], axis.before + axis.after, "the padded size");
  }
  return padded;
}

Geometry place_window(const Window& window, const Grid& input, const Sites& sites) {
  Geometry geometry{window, input, input, {}, {}};
  const Grid padded = padded_grid(window, input);
  for (int i = 0; i < 3; ++i) {
    const WindowAxis& axis = window.axes[i];
    if (padded.size[i + 1] < axis.span()) {
      fail("a window of ", each(window, &WindowAxis::span), " does not fit the shape ", input.size,
           ", padded to ", padded.size, "; use a smaller kernel or more padding");
    }
    const int64_t windows = (padded.size[i + 1] - axis.span()) / axis.stride + 1;
    if (sites.type == DType::kInt32 &&
        std::min(windows - 1, (INT32_MAX + axis.before) / axis.stride) > INT32_MAX) {
      fail("an output axis of size ", windows, " overflows int32 indices; cast them to int64");
    }
    geometry.output.size[i + 1] = windows;
    geometry.slots[i] = std::min(axis.most_windows(), ceil_div(windows, axis.window_step));
  }
  if (sites.count * geometry.slots_per_site() > kMaxPairs) {
    fail(sites.count, " sites each feed up to ", geometry.slots_per_site(),
         " windows; the limit is ", kMaxPairs,
         " in all, so use a smaller kernel, a larger stride or a smaller batch");
  }
  geometry.layout = key_layout(geometry.output, "the output shape");
  return geometry;
}

}  // namespace onnx_ops::sparse
