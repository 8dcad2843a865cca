// Rows of two or three elements need no sorting. The compiler vectorises these loops.
#include "mode/cpu.h"
#include "mode/vectors.h"

namespace onnx_ops::mode {
namespace {

// Element i of row r is x[r * kRowStep + i * step].
template <class Format, int kLength, int kRowStep, class Key = typename Format::Key>
void compare_run(const Key* __restrict x, int64_t step, int64_t rows, Key* __restrict values,
                 int64_t* __restrict indices) {
  if constexpr (kRowStep > 1) step = 1;
  for (int64_t row = 0; row < rows; ++row) {
    const Key first = x[row * kRowStep], second = x[row * kRowStep + step];
    const Key a = Format::key_of(first), b = Format::key_of(second);
    Key value = b <= a ? second : first, index = b <= a;
    if constexpr (kLength == 3) {
      const Key third = x[row * kRowStep + 2 * step], c = Format::key_of(third);
      // As masks: branches would keep the loop from being vectorised.
      const auto same = [](Key p, Key q) -> Key {
        return -Key{p == q} & -Key{!Format::kIsFloat || p != kHighest<Key>};
      };
      const Key wins = same(c, a) | same(c, b) | (~same(a, b) & -Key{c <= std::min(a, b)});
      value = (third & wins) | (value & ~wins);
      index = (2 & wins) | (index & ~wins);
    }
    values[row] = value;
    indices[row] = index;
  }
}

template <class Format, int kLength, class Key = typename Format::Key>
void compare_rows(const Plan& plan, int64_t begin, int64_t end) {
  const int64_t inner = plan.layout.inner;
  std::array<int64_t, 1024> unwanted;
  for (int64_t row = begin, rows = 0; row < end; row += rows) {
    rows = std::min(end - row, std::ssize(unwanted));
    const Key* x = static_cast<const Key*>(plan.x) + plan.layout.start_of(row);
    Key* values = static_cast<Key*>(plan.values) + row;
    int64_t* indices = plan.indices ? plan.indices + row : unwanted.data();
    if (inner == 1) {
      compare_run<Format, kLength, kLength>(x, 1, rows, values, indices);
    } else {
      rows = std::min(rows, inner - row % inner);
      compare_run<Format, kLength, 1>(x, inner, rows, values, indices);
    }
  }
}

}  // namespace

template <>
void compare_tiny_rows<kIsa>(const Plan& plan, Context& context) {
  with_format(plan.type, [&]<class Format>(Format) {
    const auto compare =
        plan.layout.length == 2 ? compare_rows<Format, 2> : compare_rows<Format, 3>;
    context.parallel_ranges(plan.layout.rows(), kElementsPerTask / 2,
                            [&](int64_t begin, int64_t end) { compare(plan, begin, end); });
  });
}

}  // namespace onnx_ops::mode
