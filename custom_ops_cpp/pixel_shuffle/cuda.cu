// One of the two tensors interleaves streams that lie apart in the other. In NCHW the wide tensor
// interleaves `factor` rows; in NHWC the deep one interleaves factor^2 pixels. Neighbouring threads
// take neighbouring vectors of that woven tensor, so both sides are coalesced.
#include "gpu/queue.h"
#include "pixel_shuffle/plan.h"

namespace onnx_ops::pixel_shuffle {
namespace {

using gpu::Pack;

// The woven tensor's five axes, and their strides in the other tensor.
struct Axes {
  explicit Axes(const Geometry& g) {
    const int64_t r = g.factor, h = g.height, w = g.width, c = g.channels;
    const Shape sizes = g.channels_last ? Shape{1, w, c, r, r} : Shape{1, h, r, w, r};
    const Shape strides = g.channels_last ? Shape{r * r * w * c, r * c, 1, r * w * c, c}
                                          : Shape{r * r * h * w, w, r * h * w, 1, h * w};
    for (int i = 0; i < 5; ++i) {
      size[i] = gpu::Divisor(sizes[i]);
      stride[i] = strides[i];
    }
  }

  // Returns where a woven element lies in the other tensor.
  ONNX_OPS_HOST_DEVICE int64_t locate(int64_t woven, int64_t (&digits)[5]) const {
    int64_t offset = 0;
    ONNX_OPS_UNROLL
    for (int i = 4; i > 0; --i) {
      digits[i] = size[i].take_from(woven);
      offset += digits[i] * stride[i];
    }
    return offset + woven * stride[0];
  }

  // Moves `offset` and `digits` on to the next woven element.
  ONNX_OPS_HOST_DEVICE void advance(int64_t& offset, int64_t (&digits)[5]) const {
    ONNX_OPS_UNROLL
    for (int i = 4; i > 0; --i) {
      offset += stride[i];
      if (++digits[i] < size[i].value()) return;
      offset -= digits[i] * stride[i];
      digits[i] = 0;
    }
    offset += stride[0];
  }

  // The first axis has no bound.
  gpu::Divisor size[5];
  int64_t stride[5];
};

// A thread moves one pack of each stream, and interleaves them in registers.
template <class T, int kStreams, bool kWeaves>
struct MovePacks {
  // A vector of woven elements or, with an odd number of streams, several narrower accesses.
  static constexpr int kStreamBytes = kStreams == 3   ? 8
                                      : kStreams == 9 ? 4
                                                      : gpu::kVectorBytes / kStreams;
  static constexpr int kLanes = std::max<int>(kStreamBytes / sizeof(T), 1);
  using Woven = Pack<T, kStreams * kLanes>;
  using Stream = Pack<T, kLanes>;

  MovePacks(const Axes& axes, const T* x, T* y) : axes(axes), x(x), y(y) {
    int64_t digits[5];
    for (int i = 0; i < kStreams; ++i) stream_offset[i] = axes.locate(i, digits);
  }

  ONNX_OPS_HOST_DEVICE void operator()(int64_t thread) const {
    int64_t digits[5];
    const int64_t first = thread * (kStreams * kLanes), apart = axes.locate(first, digits);
    Woven woven;
    if constexpr (!kWeaves) woven = Woven::load(x + first);
    ONNX_OPS_UNROLL
    for (int i = 0; i < kStreams; ++i) {
      Stream stream;
      if constexpr (kWeaves) stream = Stream::load(x + apart + stream_offset[i]);
      ONNX_OPS_UNROLL
      for (int lane = 0; lane < kLanes; ++lane) {
        if constexpr (kWeaves) {
          woven.at[lane * kStreams + i] = stream.at[lane];
        } else {
          stream.at[lane] = woven.at[lane * kStreams + i];
        }
      }
      if constexpr (!kWeaves) stream.store(y + apart + stream_offset[i]);
    }
    if constexpr (kWeaves) woven.store(y + first);
  }

  Axes axes;
  const T* x;
  T* y;
  int64_t stream_offset[kStreams];
};

// For any factor, width and alignment: a vector on the woven side, single elements on the other.
template <class T, bool kWeaves>
struct MoveElements {
  static constexpr int kLanes = gpu::kVectorBytes / sizeof(T);
  using Woven = Pack<T, kLanes>;

  ONNX_OPS_HOST_DEVICE void operator()(int64_t thread) const {
    int64_t digits[5];
    const int64_t first = thread * kLanes;
    int64_t apart = axes.locate(first, digits);
    if (!aligned || first + kLanes > size) {
      for (int64_t i = first; i < first + kLanes && i < size; ++i, axes.advance(apart, digits)) {
        y[kWeaves ? i : apart] = x[kWeaves ? apart : i];
      }
      return;
    }
    Woven woven;
    if constexpr (!kWeaves) woven = Woven::load(x + first);
    ONNX_OPS_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) {
      if constexpr (kWeaves) {
        woven.at[lane] = x[apart];
      } else {
        y[apart] = woven.at[lane];
      }
      axes.advance(apart, digits);
    }
    if constexpr (kWeaves) woven.store(y + first);
  }

  Axes axes;
  const T* x;
  T* y;
  int64_t size;
  bool aligned;
};

template <class T, bool kWeaves, int... kStreams>
void move(const gpu::Queue& queue, const Geometry& g, const T* x, T* y) {
  const Axes axes(g);
  const bool aligned = gpu::is_aligned(x) && gpu::is_aligned(y);
  const int64_t streams = g.channels_last ? g.factor * g.factor : g.factor;
  const int64_t stream_length = g.channels_last ? g.channels : g.width;
  const auto try_packs = [&]<int kCount>() {
    using Move = MovePacks<T, kCount, kWeaves>;
    if (!aligned || streams != kCount || stream_length % Move::kLanes != 0) return false;
    queue.for_each(g.size() / (kCount * Move::kLanes), Move(axes, x, y));
    return true;
  };
  if ((try_packs.template operator()<kStreams>() || ...)) return;
  using Move = MoveElements<T, kWeaves>;
  queue.for_each(ceil_div(g.size(), Move::kLanes), Move{axes, x, y, g.size(), aligned});
}

template <class T>
void move(const gpu::Queue& queue, const Plan& plan, const void* x, void* y) {
  const bool weaves = (plan.direction == Direction::kShuffle) != plan.geometry.channels_last;
  // Factors 2, 3, 4 and 8 in NCHW, and 2, 3 and 4 in NHWC.
  const auto run = weaves ? move<T, true, 2, 3, 4, 8, 9, 16> : move<T, false, 2, 3, 4, 8, 9, 16>;
  run(queue, plan.geometry, static_cast<const T*>(x), static_cast<T*>(y));
}

template <Direction kDirection>
struct CudaKernel {
  explicit CudaKernel(const Node& node) : attributes(node, kDirection) {}

  void enqueue(const gpu::Queue& queue) const {
    const Tensor x = queue.context.input(0);
    const Plan plan(attributes, x);
    void* y = queue.context.output(0, plan.output_shape);
    if (plan.geometry.size() == 0) return;
    with_width(plan.element_bytes, [&]<class T>(T) { move<T>(queue, plan, x.data, y); });
  }

  Attributes attributes;
};

const gpu::Registration<CudaKernel<Direction::kShuffle>> kShuffle(signature(Direction::kShuffle));
const gpu::Registration<CudaKernel<Direction::kUnshuffle>> kUnshuffle(
    signature(Direction::kUnshuffle));

}  // namespace
}  // namespace onnx_ops::pixel_shuffle
