#include "pixel_shuffle/gather.h"

#include "pixel_shuffle/lanes.h"

namespace onnx_ops::pixel_shuffle {
#if ONNX_OPS_HAS_LOOKUP
namespace {

using Bytes = Batch<uint8_t>;

// Adds to `piece` what the indices pick from a window.
template <bool kByWords>
Bytes pick(Bytes piece, const std::byte* window, Bytes indices) {
#if defined(__AVX512BW__)
  if constexpr (kByWords) {
    const __mmask16 picked = _mm512_cmpge_epi32_mask(indices, _mm512_setzero_si512());
    return _mm512_mask_permutexvar_epi32(piece, picked, indices, _mm512_loadu_si512(window));
  }
  const __m512i table = _mm512_maskz_broadcast_i32x4(0xffff, Lanes<1>::load(window));
  return piece | Bytes(_mm512_shuffle_epi8(table, indices));
#elif defined(__AVX2__)
  if constexpr (kByWords) {
    const __m256i words = _mm256_permutevar8x32_epi32(Lanes<2>::load(window), indices);
    return piece | Bytes(_mm256_andnot_si256(_mm256_srai_epi32(indices, 31), words));
  }
  return piece | Bytes(Lanes<2>::lookup(Lanes<2>::broadcast(window), indices));
#else
  return piece | Lanes<1>::lookup(Lanes<1>::load(window), indices);
#endif
}

// Several tiles share each read of the table.
constexpr int kTiles = 4;

template <bool kByWords>
void move_tiles(const Gather& gather, const std::byte* const (&from)[kTiles],
                std::byte* const (&to)[kTiles]) {
  const int64_t* windows = gather.windows.data();
  const auto* indices = reinterpret_cast<const uint8_t*>(gather.indices.data());
  size_t i = 0;
  for (const Gather::Piece piece : gather.pieces) {
    Bytes pieces[kTiles] = {};
    do {
      const Bytes picks = Bytes::load_unaligned(indices + i * Bytes::size);
      for (int t = 0; t < kTiles; ++t) {
        pieces[t] = pick<kByWords>(pieces[t], from[t] + windows[i], picks);
      }
    } while (++i < piece.end_window);
    for (int t = 0; t < kTiles; ++t) {
      pieces[t].store_unaligned(reinterpret_cast<uint8_t*>(to[t] + piece.offset));
    }
  }
}

template <bool kByWords>
void run(const Gather& gather, const Part& part) {
  const int64_t last = part.end_line - gather.tile_lines;
  int64_t block = 0, line = part.first_line;
  for (bool done = false; !done;) {
    const std::byte* from[kTiles];
    std::byte* to[kTiles];
    // A block's last tile overlaps the one before, and the part's last fills any spare places.
    for (int t = 0; t < kTiles; ++t) {
      from[t] = part.input + block * gather.block_bytes + line * gather.input_line;
      to[t] = part.output + block * gather.block_bytes + line * gather.output_line;
      if (line < last) {
        line = std::min(line + gather.tile_lines, last);
      } else if (block + 1 < part.blocks) {
        ++block;
        line = part.first_line;
      } else {
        done = true;
      }
    }
    move_tiles<kByWords>(gather, from, to);
  }
}

}  // namespace

template <>
GatherKernel gather_kernel<kIsa>() {
  return {Bytes::size, [](const Gather& gather, const Part& part) {
            gather.by_words ? run<true>(gather, part) : run<false>(gather, part);
          }};
}
#else
template <>
GatherKernel gather_kernel<kIsa>() {
  return {};
}
#endif

}  // namespace onnx_ops::pixel_shuffle
