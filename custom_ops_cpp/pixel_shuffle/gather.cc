#include "pixel_shuffle/gather.h"

#include <bit>

namespace onnx_ops::pixel_shuffle {
namespace {

constexpr int64_t kLargestTile = 64 << 10;
constexpr int64_t kFewestTiles = 16;
constexpr int64_t kSmallBlock = 512;

// The fewest lines that fill whole vectors with little overlap.
int64_t lines_per_tile(int64_t line_bytes, int64_t vector_bytes) {
  int64_t lines = ceil_div(vector_bytes, line_bytes);
  while (ceil_div(lines * line_bytes, vector_bytes) * vector_bytes * 7 > lines * line_bytes * 8) {
    ++lines;
  }
  return lines;
}

// For each unit of a tile's output, in order, its offset in the input.
std::vector<int64_t> sources_of(const Weave& weave, int64_t blocks, int64_t lines, int64_t unit) {
  Weave tile = weave;
  tile.lines = lines;
  std::vector<int64_t> sources(blocks * tile.block() / unit);
  // Offsets into the bands count a tile's lines in `sources`, and all lines in the input.
  const Weave& bands = weave.weaves ? weave : tile;
  const int shift = std::countr_zero(static_cast<unsigned>(unit));
  for (int64_t group = 0; group < weave.groups; ++group) {
    for (int64_t stream = 0; stream < weave.streams; ++stream) {
      const int64_t start = bands.group_offset(group) + bands.stream_offset(stream);
      for (int64_t block = 0; block < blocks; ++block) {
        for (int64_t line = 0; line < lines; ++line) {
          const int64_t apart = block * tile.block() + start + line * weave.band_line();
          const int64_t woven = block * tile.block() + line * weave.woven_line() +
                                group * weave.run * weave.streams + stream * weave.element;
          for (int64_t byte = 0; byte < weave.run; byte += unit) {
            const int64_t within = byte & (weave.element - 1);
            const int64_t a = apart + byte, b = woven + (byte - within) * weave.streams + within;
            sources[(weave.weaves ? b : a) >> shift] = weave.weaves ? a : b;
          }
        }
      }
    }
  }
  return sources;
}

// Covers the sources of one output vector with the fewest windows that end by `input_end`.
void add_piece(Gather& gather, int64_t offset, std::span<const int64_t> sources, int64_t unit,
               int64_t input_end) {
  const int64_t vector_bytes = std::ssize(sources) * unit, width = unit == 1 ? 16 : vector_bytes;
  const int shift = std::countr_zero(static_cast<unsigned>(unit));
  for (int64_t next = std::ranges::min(sources); next < input_end;) {
    const int64_t start = next, window = std::min(start, input_end - width);
    gather.windows.push_back(window);
    gather.indices.resize(gather.indices.size() + vector_bytes, std::byte{0x80});
    std::byte* indices = &gather.indices.back() + 1 - vector_bytes;
    next = input_end;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (sources[i] >= window + width) {
        next = std::min(next, sources[i]);
      } else if (sources[i] >= start) {
        // Little-endian, and the processor ignores all but the low bits and our top one.
        indices[(i + 1) * unit - 1] = std::byte{0};
        indices[i * unit] = std::byte((sources[i] - window) >> shift);
      }
    }
  }
  gather.pieces.push_back({offset, gather.windows.size()});
}

}  // namespace

std::optional<Gather> plan_gather(const Weave& weave, const GatherKernel& kernel) {
  const int64_t vector_bytes = kernel.vector_bytes, unit = kernel.unit;
  Gather gather{};
  gather.input_line = weave.weaves ? weave.band_line() : weave.woven_line();
  gather.output_line = weave.weaves ? weave.woven_line() : weave.band_line();
  gather.tile_lines = lines_per_tile(gather.output_line, vector_bytes);
  const bool whole_blocks = weave.block() <= kSmallBlock || weave.lines < 2 * gather.tile_lines;
  if (whole_blocks) {
    gather.input_line = gather.output_line = weave.block();
    gather.tile_lines = lines_per_tile(weave.block(), vector_bytes);
  }
  gather.blocks = whole_blocks ? 1 : weave.blocks;
  gather.lines = whole_blocks ? weave.blocks : weave.lines;
  gather.block_bytes = weave.block() * (weave.blocks / gather.blocks);
  const int64_t tile_bytes = gather.tile_lines * (gather.block_bytes / gather.lines);
  if (tile_bytes > std::min(kLargestTile, weave.blocks * weave.block() / kFewestTiles)) return {};

  const auto sources = whole_blocks ? sources_of(weave, gather.tile_lines, weave.lines, unit)
                                    : sources_of(weave, 1, gather.tile_lines, unit);
  const int64_t input_end = std::ranges::max(sources) + unit;
  // The tile's output is one stretch of memory, or one in each band.
  const int64_t stretch = gather.tile_lines * gather.output_line;
  for (int64_t band = 0; band < tile_bytes / stretch; ++band) {
    for (int64_t next = 0; next < stretch; next += vector_bytes) {
      const int64_t at = std::min(next, stretch - vector_bytes);
      add_piece(gather, band * weave.band() + at,
                std::span(sources).subspan((band * stretch + at) / unit, vector_bytes / unit), unit,
                input_end);
    }
  }
  return gather;
}

}  // namespace onnx_ops::pixel_shuffle
