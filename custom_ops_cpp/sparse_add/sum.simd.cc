#include "sparse_add/sum.h"

#include "core/simd.h"

namespace onnx_ops::sparse {
namespace {

constexpr int64_t kPrefetchRows = 16;
constexpr int64_t kLineChannels = kCacheLine / sizeof(float);
// The processor follows a longer row by itself.
constexpr int64_t kMostPrefetchedChannels = 8 * kLineChannels;

// Adds whole vectors from channel `c` on, then narrower ones. Adding -0 changes no number, so the
// first row of a run reads that in place of the sum so far, and nothing branches on it.
template <int64_t kLanes>
void add_row(const float* row, const float* sum, int64_t sum_mask, int64_t c, int64_t channels,
             float* out) {
  using Lanes = xsimd::make_sized_batch_t<float, kLanes>;
  if constexpr (kLanes < 4) {
    for (; c < channels; ++c) out[c] = sum[c & sum_mask] + row[c];
  } else {
    for (; c + kLanes <= channels; c += kLanes) {
      const Lanes so_far = Lanes::load_unaligned(sum + (c & sum_mask));
      (so_far + Lanes::load_unaligned(row + c)).store_unaligned(out + c);
    }
    if (c < channels) add_row<kLanes / 2>(row, sum, sum_mask, c, channels, out);
  }
}

}  // namespace

template <>
void sum_by_key<kIsa>(const AddPlan& plan, const float* a, const float* b, const uint64_t* keys,
                      const int32_t* rows, int64_t count, float* out) {
  constexpr int64_t kLanes = Batch<float>::size;
  float nothing[kLanes];
  Batch<float>(-0.0f).store_unaligned(nothing);
  const int64_t channels = plan.channels, a_rows = plan.a.count;
  const int64_t prefetched = std::min(channels, kMostPrefetchedChannels);
  const float* const tensors[] = {a, b};
  const auto row_at = [&](int64_t i) {
    const int64_t in_b = rows[i] >= a_rows;
    return tensors[in_b] + (rows[i] - in_b * a_rows) * channels;
  };
  for (int64_t i = 0; i < count; ++i) {
    const int64_t continues = i > 0 && keys[i] == keys[i - 1];
    out += i > 0 ? (1 - continues) * channels : 0;
    const float* ahead = row_at(std::min(i + kPrefetchRows, count - 1));
    for (int64_t c = 0; c < prefetched; c += kLineChannels) __builtin_prefetch(ahead + c);
    const float* const sums[] = {nothing, out};
    add_row<kLanes>(row_at(i), sums[continues], -continues, 0, channels, out);
  }
}

}  // namespace onnx_ops::sparse
