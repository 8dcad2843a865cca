#include "pixel_shuffle/gather.h"

#include "pixel_shuffle/lanes.h"

namespace onnx_ops::pixel_shuffle {
#if ONNX_OPS_HAS_LOOKUP
namespace {

using Bytes = Batch<uint8_t>;

// Adds to `piece` what the indices pick from a window.
template <int kUnit>
Bytes pick(Bytes piece, const std::byte* window, Bytes indices) {
#if defined(__AVX512BW__)
  if constexpr (kUnit == 4) {
    const __mmask16 picked = _mm512_cmpge_epi32_mask(indices, _mm512_setzero_si512());
    return _mm512_mask_permutexvar_epi32(piece, picked, indices, _mm512_loadu_si512(window));
  }
  if constexpr (kUnit == 2) {
    const __mmask32 picked = _mm512_cmpge_epi16_mask(indices, _mm512_setzero_si512());
    return _mm512_mask_permutexvar_epi16(piece, picked, indices, _mm512_loadu_si512(window));
  }
  const __m512i table = _mm512_maskz_broadcast_i32x4(0xffff, Lanes<1>::load(window));
  return piece | Bytes(_mm512_shuffle_epi8(table, indices));
#elif defined(__AVX2__)
  if constexpr (kUnit == 4) {
    const __m256i words = _mm256_permutevar8x32_epi32(Lanes<2>::load(window), indices);
    return piece | Bytes(_mm256_andnot_si256(_mm256_srai_epi32(indices, 31), words));
  }
  return piece | Bytes(Lanes<2>::lookup(Lanes<2>::broadcast(window), indices));
#else
  return piece | Lanes<1>::lookup(Lanes<1>::load(window), indices);
#endif
}

// Several tiles share each read of the table.
constexpr int kBundle = 4;

// Moves kTiles tiles at equal steps, `count` times over.
template <int kUnit, int kTiles>
void move_tiles(const Gather& gather, const std::byte* input, std::byte* output, int64_t from_step,
                int64_t to_step, int64_t count) {
  const std::span<const Gather::Piece> table = gather.pieces;
  const int64_t* const first_window = gather.windows.data();
  const auto* const first_indices = reinterpret_cast<const uint8_t*>(gather.indices.data());
  for (int64_t tile = 0; tile < count * kTiles; tile += kTiles) {
    const std::byte* from = input + tile * from_step;
    std::byte* to = output + tile * to_step;
    const int64_t* window = first_window;
    const uint8_t* indices = first_indices;
    for (const Gather::Piece piece : table) {
      Bytes pieces[kTiles];
      for (Bytes& empty : pieces) empty = Bytes(uint8_t{0});
      do {
        const Bytes picks = Bytes::load_unaligned(indices);
        const std::byte* source = from + *window;
        for (int t = 0; t < kTiles; ++t) {
          pieces[t] = pick<kUnit>(pieces[t], source + t * from_step, picks);
        }
        indices += Bytes::size;
      } while (++window < first_window + piece.end_window);
      for (int t = 0; t < kTiles; ++t) {
        pieces[t].store_unaligned(reinterpret_cast<uint8_t*>(to + piece.offset + t * to_step));
      }
    }
  }
}

template <int kUnit>
void run(const Gather& gather, const Part& part) {
  const int64_t lines = gather.tile_lines, last = part.end_line - lines;
  const int64_t bundles = (part.end_line - part.first_line) / (kBundle * lines);
  const int64_t from_step = lines * gather.input_line, to_step = lines * gather.output_line;
  const auto from = [&](int64_t block, int64_t line) {
    return part.input + block * gather.block_bytes + line * gather.input_line;
  };
  const auto to = [&](int64_t block, int64_t line) {
    return part.output + block * gather.block_bytes + line * gather.output_line;
  };
  for (int64_t block = 0; block < part.blocks; ++block) {
    move_tiles<kUnit, kBundle>(gather, from(block, part.first_line), to(block, part.first_line),
                               from_step, to_step, bundles);
  }
  // The tiles left over are bundled across blocks. The last overlaps the one before.
  const int64_t step = gather.block_bytes, spare = part.blocks % kBundle;
  for (int64_t next = part.first_line + bundles * kBundle * lines; next < part.end_line;
       next += lines) {
    const int64_t line = std::min(next, last);
    move_tiles<kUnit, kBundle>(gather, from(0, line), to(0, line), step, step,
                               part.blocks / kBundle);
    for (int64_t block = part.blocks - spare; block < part.blocks; ++block) {
      move_tiles<kUnit, 1>(gather, from(block, line), to(block, line), 0, 0, 1);
    }
  }
}

}  // namespace

template <>
GatherKernel gather_kernel<kIsa>([[maybe_unused]] int64_t element) {
  if constexpr (kIsa != Isa::kBaseline) {
    if (element >= 4) return {Bytes::size, 4, run<4>};
  }
  if constexpr (kIsa == Isa::kAvx512) {
    if (element == 2) return {Bytes::size, 2, run<2>};
  }
  return {Bytes::size, 1, run<1>};
}
#else
template <>
GatherKernel gather_kernel<kIsa>(int64_t) {
  return {};
}
#endif

}  // namespace onnx_ops::pixel_shuffle
