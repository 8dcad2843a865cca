// Window geometry, shared by sparse pooling and the neighbour maps. Device-free.
#pragma once

#include <algorithm>

#include "core/operator.h"
#include "sparse/sites.h"

namespace onnx_ops::sparse {

// For each number in kernel_shape, strides, pads and dilations.
constexpr int64_t kMaxWindowArgument = INT32_MAX;
constexpr int64_t kMaxWindowsPerSite = 1 << 15;
constexpr int64_t kMaxTaps = 1 << 15;
// Sites times the windows that each may feed. It bounds the time, and the output's rows.
constexpr int64_t kMaxPairs = kMaxRows;

// The windows along one axis that hold a coordinate: `count` of them, `window_step` apart.
struct Reach {
  int64_t first;
  int64_t count;
};

// Tap t of window o reads coordinate o * stride - before + t * dilation.
struct WindowAxis {
  int64_t kernel, stride, dilation, before, after;
  // gcd(stride, dilation). One coordinate meets taps `tap_step` apart, in windows `window_step`
  // apart; `inverse` * `window_step` is 1 modulo `tap_step`.
  int64_t common, tap_step, window_step, inverse;

  constexpr int64_t span() const { return dilation * (kernel - 1) + 1; }

  constexpr int64_t most_windows() const { return ceil_div(kernel, tap_step); }

  // `windows` is the output's size along this axis.
  constexpr Reach reach(int64_t coordinate, int64_t windows) const {
    const int64_t padded = coordinate + before;
    if (dilation == 1) {
      const int64_t first = padded < kernel ? 0 : (padded - kernel) / stride + 1;
      const int64_t end = std::min(padded / stride + 1, windows);
      return first < end ? Reach{first, end - first} : Reach{0, 0};
    }
    const int64_t tap = padded / common % tap_step * inverse % tap_step;
    if (padded % common != 0 || tap >= kernel || padded < tap * dilation) return {0, 0};
    const int64_t last = (padded - tap * dilation) / stride;
    const int64_t steps = std::min((kernel - 1 - tap) / tap_step, last / window_step);
    const int64_t first = last - steps * window_step;
    if (first >= windows) return {0, 0};
    return {first, std::min(steps, (windows - 1 - first) / window_step) + 1};
  }
};

// Along D, H and W.
struct Window {
  WindowAxis axes[3];
};

// From the attributes kernel_shape, strides, pads and dilations.
Window read_window(const Node& node);

// From kernel_shape and dilations: stride 1, padded so that tap kernel / 2 reads the site itself.
Window read_centred_window(const Node& node);

// Fails past kMaxTaps.
int64_t count_taps(const Window& window);

Grid padded_grid(const Window& window, const Grid& grid);

// A window on the grid of one run.
struct Geometry {
  Window window;
  Grid input;
  Grid output;
  // Of the output's sites.
  KeyLayout layout;
  // The most windows that one site feeds, along D, H and W.
  int64_t slots[3];

  constexpr int64_t slots_per_site() const { return slots[0] * slots[1] * slots[2]; }

  // `axis` is 1 to 3, as in a site.
  constexpr Reach reach(int axis, int64_t coordinate) const {
    return window.axes[axis - 1].reach(coordinate, output.size[axis]);
  }
};

// Fails if no window fits, past kMaxPairs, or if output sites overflow a key or the index type.
Geometry place_window(const Window& window, const Grid& input, const Sites& sites);

}  // namespace onnx_ops::sparse
