// How Mode's CUDA functors read their rows and write their results.
#pragma once

#include "gpu/queue.h"
#include "mode/keys.h"
#include "mode/plan.h"

namespace onnx_ops::mode {

// The types of one width share their kernels, and tell their formats apart at run time.
template <class Key>
class Rows {
 public:
  explicit Rows(const Plan& plan)
      : count(plan.layout.rows()),
        length(plan.layout.length),
        inner_(plan.layout.inner),
        x_(static_cast<const Key*>(plan.x)),
        values_(static_cast<Key*>(plan.values)),
        indices_(plan.indices) {
    with_format(plan.type, [&]<class Format>(Format) {
      is_float_ = Format::kIsFloat;
      sign_flip_ = static_cast<Key>(Format::key_of(0));
    });
  }

  gpu::Divisor inner() const { return inner_; }

  // True if neighbouring rows, rather than a row's elements, are next to each other in memory.
  ONNX_OPS_HOST_DEVICE bool strided() const { return inner_.value() > 1; }

  ONNX_OPS_HOST_DEVICE const Key* start_of(int64_t row) const {
    const int64_t column = inner_.take_from(row);
    return x_ + row * length * inner_.value() + column;
  }

  ONNX_OPS_HOST_DEVICE Key key(const Key* start, int64_t index) const {
    const Key bits = start[index * inner_.value()];
    if constexpr (sizeof(Key) == 1) {
      return bits ^ sign_flip_;
    } else {
      const Key as_float = FloatFormat<Key>::key_of(bits);
      return is_float_ ? as_float : bits;
    }
  }

  ONNX_OPS_HOST_DEVICE bool is_nan(Key key) const { return is_float_ && key == kHighest<Key>; }

  ONNX_OPS_HOST_DEVICE void store(int64_t row, int64_t index) const {
    values_[row] = start_of(row)[index * inner_.value()];
    if (indices_) indices_[row] = index;
  }

  int64_t count, length;

 private:
  gpu::Divisor inner_;
  const Key* x_;
  Key* values_;
  int64_t* indices_;
  bool is_float_;
  Key sign_flip_;
};

}  // namespace onnx_ops::mode
