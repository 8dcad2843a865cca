#include "pixel_shuffle/transpose.h"

#include "pixel_shuffle/lanes.h"

namespace onnx_ops::pixel_shuffle {
namespace {

// Past the last-level cache, the processor's own prefetcher cannot follow many long rows at
// once. It does better alone on short rows and on channels-last pixels.
constexpr int64_t kPrefetchFromBytes = 16 << 20, kPrefetchFromRun = 256;
constexpr int64_t kWovenLead = 2048;

// The address may lie past the tensor, where pointer arithmetic is undefined.
[[gnu::always_inline]] inline void prefetch(const std::byte* start, int64_t offset) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(start) + offset));
}

template <int kSide, bool kLookup, int kLanes>
struct Square {
  using L = Lanes<kLanes>;
  using Vector = typename L::Vector;

  explicit Square(const Transpose& transpose)
      : streams(transpose.weave.streams),
        row(L::broadcast(transpose.row.data())),
        last_row(L::broadcast(transpose.last_row.data())),
        before_last_row(L::broadcast(transpose.before_last_row.data())) {}

  [[gnu::always_inline]] static void transpose(Vector (&rows)[kSide]) {
    using Unit = xsimd::sized_uint_t<kLane / kSide>;
#pragma GCC unroll 4
    for (int round = 1; round < kSide; round *= 2) {
      Vector zipped[kSide];
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; ++i) {
        zipped[2 * i] = L::template zip<Unit, false>(rows[i], rows[i + kSide / 2]);
        zipped[2 * i + 1] = L::template zip<Unit, true>(rows[i], rows[i + kSide / 2]);
      }
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) rows[i] = zipped[i];
    }
  }

  bool is_stream(int i) const { return !kLookup || i <= kSide / 2 || i < streams; }

  int64_t row_offset(int i) const {
    return kLookup && i == kSide - 1 ? (streams - 1) * kLane : i * streams * (kLane / kSide);
  }

  [[gnu::always_inline]] void weave(const std::byte* from, const int64_t* offsets,
                                    std::byte* to) const {
    Vector rows[kSide];
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) rows[i] = is_stream(i) ? L::load(from + offsets[i]) : rows[0];
    transpose(rows);
    if constexpr (kLookup) {
      rows[kSide - 1] = L::lookup(rows[kSide - 1], last_row);
      if (kSide > 2) rows[kSide - 1] |= L::lookup(rows[kSide - 2], before_last_row);
#pragma GCC unroll 16
      for (int i = 0; i < kSide - 1; ++i) rows[i] = L::lookup(rows[i], row);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) L::store_apart(to + row_offset(i), streams * kLane, rows[i]);
  }

  [[gnu::always_inline]] void unweave(const std::byte* from, const int64_t* offsets,
                                      std::byte* to) const {
    Vector rows[kSide];
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      rows[i] = L::load_apart(from + row_offset(i), streams * kLane);
      if constexpr (kLookup) rows[i] = L::lookup(rows[i], i == kSide - 1 ? last_row : row);
    }
    transpose(rows);
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) {
      if (is_stream(i)) L::store(to + offsets[i], rows[i]);
    }
  }

  int64_t streams;
  Vector row, last_row, before_last_row;
};

// Runs and streams that do not divide into whole steps end with a step that overlaps the one
// before.
template <int kSide, bool kLookup, int kLanes, bool kWeaves>
void run(const Transpose& transpose, const Part& shared_part) {
  constexpr int64_t kStep = kLane * kLanes;
  // Copies, which the compiler knows that no store changes.
  const Square<kSide, kLookup, kLanes> square(transpose);
  const Weave w = transpose.weave;
  const Part part = shared_part;
  const int64_t* offsets = transpose.stream_offsets.data();
  const bool prefetches = w.blocks * w.block() > kPrefetchFromBytes && w.streams_per_band == 1 &&
                          w.run >= kPrefetchFromRun;

  const auto line = [&](int64_t woven, int64_t apart) {
    for (int64_t next = 0; next < w.run; next += kStep) {
      const int64_t position = std::min(next, w.run - kStep);
      for (int64_t stream = 0; stream < (kLookup ? 1 : w.streams); stream += kSide) {
        const int64_t first = kLookup ? 0 : std::min(stream, w.streams - kSide);
        const int64_t at = woven + position * w.streams + first * (kLane / kSide);
        if (prefetches) {
          const int64_t ahead = woven + position * w.streams + first * kStep + kWovenLead;
#pragma GCC unroll 8
          for (int i = 0; i < kSide * kStep; i += kCacheLine) {
            prefetch(kWeaves ? part.output : part.input, ahead + i);
          }
        }
        if (prefetches && next % kCacheLine == 0) {
          const int64_t next_line = apart + position + w.band_line();
#pragma GCC unroll 16
          for (int i = 0; i < kSide; ++i) {
            if (!square.is_stream(i)) break;
            prefetch(kWeaves ? part.input : part.output, next_line + offsets[first + i]);
          }
        }
        if constexpr (kWeaves) {
          square.weave(part.input + apart + position, offsets + first, part.output + at);
        } else {
          square.unweave(part.input + at, offsets + first, part.output + apart + position);
        }
      }
    }
  };
  for (int64_t block = 0; block < part.blocks; ++block) {
    for (int64_t group = 0; group < w.groups; ++group) {
      const int64_t woven = block * w.block() + group * w.run * w.streams;
      const int64_t apart = block * w.block() + w.group_offset(group);
      for (int64_t i = part.first_line; i < part.end_line; ++i) {
        line(woven + i * w.woven_line(), apart + i * w.band_line());
      }
    }
  }
}

template <int kSide, bool kLookup, int kLanes = kIsa == Isa::kBaseline ? 1 : 2>
TransposeKernel widest(const Weave& weave) {
  if constexpr (kLanes > 1) {
    if (weave.run < kLanes * kLane) return widest<kSide, kLookup, kLanes / 2>(weave);
  }
  return weave.weaves ? run<kSide, kLookup, kLanes, true> : run<kSide, kLookup, kLanes, false>;
}

template <int kSide = 16>
TransposeKernel choose(const Transpose& transpose) {
  if constexpr (kSide > 2) {
    if (transpose.side < kSide) return choose<kSide / 2>(transpose);
  }
  if constexpr (ONNX_OPS_HAS_LOOKUP) {
    if (transpose.needs_lookup) return widest<kSide, true>(transpose.weave);
  }
  return transpose.needs_lookup ? nullptr : widest<kSide, false>(transpose.weave);
}

}  // namespace

template <>
TransposeKernel transpose_kernel<kIsa>(const Transpose& transpose) {
  return choose(transpose);
}

}  // namespace onnx_ops::pixel_shuffle
