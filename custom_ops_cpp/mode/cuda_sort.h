// Long rows: one radix sort orders the whole tensor by row and key, and then each row's longest
// run is its mode. The number of launches does not depend on the number of rows.
#pragma once

#include "mode/cuda_rows.h"

namespace onnx_ops::mode {

// Keys as the sort wants them: unsigned, in the lowest bits.
template <class Key>
ONNX_OPS_HOST_DEVICE uint64_t to_digits(Key key) {
  return static_cast<std::make_unsigned_t<Key>>(key ^ kLowest<Key>);
}

template <class Key>
ONNX_OPS_HOST_DEVICE Key from_digits(uint64_t digits) {
  return static_cast<Key>(static_cast<Key>(digits) ^ kLowest<Key>);
}

// Calls function(position, row, index) for every element, in the order of memory.
template <class Function>
struct VisitElements {
  ONNX_OPS_HOST_DEVICE void operator()(int64_t position) const {
    int64_t outer = position;
    const int64_t column = inner.take_from(outer), index = length.take_from(outer);
    function(position, outer * inner.value() + column, index);
  }

  gpu::Divisor inner, length;
  Function function;
};

template <class Key, class Function>
void for_each_element(const gpu::Queue& queue, const Rows<Key>& rows, Function function) {
  queue.for_each(rows.count * rows.length,
                 VisitElements<Function>{rows.inner(), gpu::Divisor(rows.length), function});
}

// Returns the digits of every row in turn, each row in order.
template <class Key>
Scratch<uint64_t> sort_rows(const gpu::Queue& queue, const Rows<Key>& rows) {
  constexpr int kKeyBits = 8 * sizeof(Key);
  const int64_t size = rows.count * rows.length;
  const auto row_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(rows.count - 1)));
  gpu::SortBuffer keys(queue.context, size);
  // If the row does not fit above the key, it takes a second, stable sort.
  std::optional<gpu::SortBuffer> row_numbers;
  if (kKeyBits + row_bits > 64) row_numbers.emplace(queue.context, size);
  uint64_t *digits = keys.data.get(), *numbers = row_numbers ? row_numbers->data.get() : nullptr;
  for_each_element(queue, rows,
                   [=] ONNX_OPS_HOST_DEVICE(int64_t position, int64_t row, int64_t index) {
                     const auto number = static_cast<uint64_t>(row);
                     const uint64_t above = numbers ? 0 : number << (kKeyBits - 1) << 1;
                     digits[position] = above | to_digits(rows.key(rows.start_of(row), index));
                     if (numbers) numbers[position] = number;
                   });
  if (row_numbers) {
    queue.sort(keys, &*row_numbers, size, kKeyBits);
    queue.sort(*row_numbers, &keys, size, row_bits);
  } else {
    queue.sort(keys, nullptr, size, kKeyBits + row_bits);
  }
  return std::move(keys.data);
}

// The length of the run that starts a sorted range, in a time that follows the run's logarithm.
ONNX_OPS_HOST_DEVICE inline int64_t run_length(const uint64_t* first, int64_t size) {
  int64_t step = 1;
  while (step < size && first[step] == *first) step *= 2;
  int64_t last = step / 2;
  for (step /= 4; step > 0; step /= 2) {
    if (last + step < size && first[last + step] == *first) last += step;
  }
  return last + 1;
}

// Found in this order.
struct LongestRun {
  int64_t length, start, last_index;
};

template <class Key>
void count_by_sorting(const gpu::Queue& queue, const Rows<Key>& rows) {
  const auto sorted = sort_rows(queue, rows);
  const auto found = queue.context.scratch<LongestRun>(rows.count);
  const uint64_t* digits = sorted.get();
  LongestRun* runs = found.get();
  const int64_t length = rows.length;
  const gpu::Divisor by_length(length);

  queue.for_each(rows.count,
                 [=] ONNX_OPS_HOST_DEVICE(int64_t row) { runs[row] = {1, length - 1, 0}; });
  queue.for_each(rows.count * length, [=] ONNX_OPS_HOST_DEVICE(int64_t position) {
    int64_t row = position;
    const int64_t i = by_length.take_from(row);
    const uint64_t* here = digits + position;
    if ((i > 0 && here[-1] == *here) || rows.is_nan(from_digits<Key>(*here))) return;
    if (const int64_t run = run_length(here, length - i); run > 1)
      gpu::atomic_max(runs[row].length, run);
  });
  queue.for_each(rows.count * length, [=] ONNX_OPS_HOST_DEVICE(int64_t position) {
    int64_t row = position;
    const int64_t i = by_length.take_from(row), run = runs[row].length;
    const uint64_t* here = digits + position;
    // NaN sorts last, so it comes first only in a row of nothing else.
    if (i + run > length || here[run - 1] != *here) return;
    // A run that follows another as long has lost already.
    if (i < run || here[-run] != here[-1]) gpu::atomic_min(runs[row].start, i);
  });
  for_each_element(queue, rows, [=] ONNX_OPS_HOST_DEVICE(int64_t, int64_t row, int64_t index) {
    const Key winner = from_digits<Key>(digits[row * length + runs[row].start]);
    const Key* start = rows.start_of(row);
    if (rows.key(start, index) != winner) return;
    if (index + 1 == length || rows.key(start, index + 1) != winner)
      gpu::atomic_max(runs[row].last_index, index);
  });
  queue.for_each(rows.count,
                 [=] ONNX_OPS_HOST_DEVICE(int64_t row) { rows.store(row, runs[row].last_index); });
}

}  // namespace onnx_ops::mode
