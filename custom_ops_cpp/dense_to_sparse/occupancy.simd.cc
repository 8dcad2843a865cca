#include "dense_to_sparse/occupancy.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/simd.h"

namespace onnx_ops::sparse {
namespace {

template <class Word>
Word load(const std::byte* bytes) {
  if constexpr (std::is_integral_v<Word>) {
    Word word;
    std::memcpy(&word, bytes, sizeof(Word));
    return word;
  } else {
    const auto lanes = Batch<uint8_t>::load_unaligned(reinterpret_cast<const uint8_t*>(bytes));
    return xsimd::bitwise_cast<uint64_t>(lanes);
  }
}

// `size` is at least one Word. The last may overlap the one before, by whole elements.
template <class Word>
bool any_set(const std::byte* bytes, int64_t size, uint64_t significant) {
  constexpr int64_t kStep = sizeof(Word);
  Word bits = load<Word>(bytes + size - kStep);
  for (int64_t i = 0; i + kStep < size; i += kStep) bits |= load<Word>(bytes + i);
  if constexpr (std::is_integral_v<Word>) {
    return (bits & significant) != 0;
  } else {
    return xsimd::any((bits & Word(significant)) != Word(0));
  }
}

template <class Word>
int64_t mark(const FromDensePlan plan, const std::byte* cells, int64_t count, uint64_t* words) {
  using Lanes = Batch<uint64_t>;
  int64_t occupied = 0;
  for (int64_t first = 0; first < count; first += 64) {
    const std::byte* rows = cells + first * plan.row_bytes;
    const int64_t length = std::min<int64_t>(64, count - first);
    uint64_t word = 0;
    // Narrow rows are mostly empty 64 at a time, which takes few vectors to see.
    if (!std::is_integral_v<Word> || length < 64 ||
        any_set<Lanes>(rows, 64 * plan.row_bytes, plan.significant_bits)) {
      for (int64_t i = 0; i < length; ++i) {
        const std::byte* row = rows + i * plan.row_bytes;
        word |= uint64_t{any_set<Word>(row, plan.row_bytes, plan.significant_bits)} << i;
      }
    }
    words[first / 64] = word;
    occupied += std::popcount(word);
  }
  return occupied;
}

}  // namespace

template <>
int64_t mark_occupied<kIsa>(const FromDensePlan& plan, const std::byte* cells, int64_t count,
                            uint64_t* words) {
  const size_t size = plan.row_bytes;
  if (size >= sizeof(Batch<uint64_t>)) return mark<Batch<uint64_t>>(plan, cells, count, words);
  const size_t widest = std::bit_floor(std::min(size, sizeof(uint64_t)));
  return with_width(widest, [&]<class Word>(Word) {
    return mark<std::make_unsigned_t<Word>>(plan, cells, count, words);
  });
}

}  // namespace onnx_ops::sparse
