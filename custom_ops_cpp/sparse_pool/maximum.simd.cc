#include "sparse_pool/maximum.h"

#include <cstring>

#include "core/simd.h"

namespace onnx_ops::sparse {
namespace {

constexpr int64_t kVectorBytes = sizeof(Batch<int8_t>);
constexpr int64_t kPrefetchRows = 16;
// Wide rows are taken a strip of channels at a time, over about this many rows.
constexpr int64_t kBlockRows = 32;

// xsimd has no vectors narrower than a register, and a row may be.
template <class Bits, int64_t kBytes>
struct Vector {
  typedef Bits Type __attribute__((vector_size(kBytes)));
};

struct Job {
  const std::byte* values;
  const uint64_t* keys;
  const int32_t* rows;
  int64_t count;
  int64_t row_bytes;
};

// Reduces pairs [begin, end) over kVectors vectors of each row, from byte `offset` on. A vector
// that would pass the row's end overlaps the one before. Returns the number of rows written.
//
// Runs are short and of random length, so nothing branches on them: every pair stores its maximum
// so far, and the first of a run caps the last run's at the least rank.
template <class Order, int64_t kBytes, int kVectors>
int64_t reduce_strip(Job job, int64_t begin, int64_t end, int64_t offset, std::byte* out) {
  using Bits = typename Order::Bits;
  using Lanes = typename Vector<Bits, kBytes>::Type;
  int64_t offsets[kVectors];
  for (int v = 0; v < kVectors; ++v) {
    offsets[v] = std::min(offset + v * kBytes, job.row_bytes - kBytes);
  }
  Lanes best[kVectors] = {};
  uint64_t previous = UINT64_MAX;
  int64_t group = -1;
  for (int64_t i = begin; i < end; ++i) {
    const int64_t first = job.keys[i] != previous;
    previous = job.keys[i];
    group += first;
    const Lanes cap = Lanes{} + static_cast<Bits>(std::numeric_limits<Bits>::max() ^ -first);
    const std::byte* row = job.values + job.rows[i] * job.row_bytes;
    const std::byte* ahead =
        job.values + job.rows[std::min(i + kPrefetchRows, job.count - 1)] * job.row_bytes;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      if (v * kBytes % kCacheLine == 0) __builtin_prefetch(ahead + offsets[v]);
      Lanes lanes;
      std::memcpy(&lanes, row + offsets[v], kBytes);
      const Lanes rank = Order::rank(lanes), kept = best[v] < cap ? best[v] : cap;
      best[v] = rank > kept ? rank : kept;
      lanes = Order::bits_of(best[v]);
      std::memcpy(out + group * job.row_bytes + offsets[v], &lanes, kBytes);
    }
  }
  return group + 1;
}

// Uses the widest vectors that fit in a row.
template <class Order, int64_t kBytes>
int64_t reduce_narrow(Job job, int64_t begin, int64_t end, int64_t offset, std::byte* out) {
  if constexpr (kBytes > sizeof(typename Order::Bits)) {
    if (job.row_bytes < kBytes) return reduce_narrow<Order, kBytes / 2>(job, begin, end, 0, out);
    if (job.row_bytes - offset > kBytes) {
      return reduce_strip<Order, kBytes, 2>(job, begin, end, offset, out);
    }
  }
  return reduce_strip<Order, kBytes, 1>(job, begin, end, offset, out);
}

template <class Order>
void reduce(Job job, std::byte* out) {
  const int64_t block = job.row_bytes > 4 * kVectorBytes ? kBlockRows : job.count;
  for (int64_t begin = 0, end; begin < job.count; begin = end) {
    end = std::min(begin + block, job.count);
    while (end < job.count && job.keys[end] == job.keys[end - 1]) ++end;
    int64_t groups = 0;
    for (int64_t offset = 0; offset < job.row_bytes; offset += 4 * kVectorBytes) {
      groups = job.row_bytes - offset > 2 * kVectorBytes
                   ? reduce_strip<Order, kVectorBytes, 4>(job, begin, end, offset, out)
                   : reduce_narrow<Order, kVectorBytes>(job, begin, end, offset, out);
    }
    out += groups * job.row_bytes;
  }
}

}  // namespace

template <>
void max_by_key<kIsa>(const PoolPlan& plan, const std::byte* values, const uint64_t* keys,
                      const int32_t* rows, int64_t count, std::byte* out) {
  with_order(plan.value_type, [&]<class Order>(Order) {
    const int64_t row_bytes = plan.channels * sizeof(typename Order::Bits);
    reduce<Order>({values, keys, rows, count, row_bytes}, out);
  });
}

template <>
void max_into<kIsa>(const PoolPlan& plan, const std::byte* values, const uint64_t* targets,
                    int64_t count, std::byte* out) {
  with_order(plan.value_type, [=, channels = plan.channels]<class Order>(Order) {
    using Bits = typename Order::Bits;
    for (int64_t i = 0; i < count; ++i) {
      const Bits* __restrict from = reinterpret_cast<const Bits*>(values) + i * channels;
      Bits* __restrict to = reinterpret_cast<Bits*>(out) + targets[i] * channels;
      for (int64_t c = 0; c < channels; ++c) {
        to[c] = Order::bits_of(std::max(Order::rank(from[c]), Order::rank(to[c])));
      }
    }
  });
}

}  // namespace onnx_ops::sparse
