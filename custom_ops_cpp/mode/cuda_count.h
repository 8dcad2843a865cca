// Rows of middling length: a block of threads counts one, or several, in shared memory.
//
// In each round the uncounted elements bid for a slot by hash, and the last of them gets it. Those
// with the same key as their slot's owner add themselves to its count; the others try again with
// another hash. So a key's whole count ends up at its last occurrence, whatever the threads' order.
#pragma once

#include "mode/cuda_rows.h"

namespace onnx_ops::mode {

constexpr int kTileBits = 11, kTileSize = 1 << kTileBits;

template <class Key>
struct Tile {
  Key keys[kTileSize];
  // An element's count if it is its key's last occurrence; otherwise 0.
  int counts[kTileSize];
  // Two slots an element. A later round's bid beats an earlier one's, so none needs clearing.
  int bids[2 * kTileSize];
  bool waiting[kTileSize];
};

template <class Key>
struct CountTile {
  static constexpr int kFanBits = 3;

  ONNX_OPS_HOST_DEVICE void operator()(int64_t index, gpu::Block block, Tile<Key>& tile) const {
    const int tile_rows = kTileSize >> pitch_bits;
    const int64_t first_row = index * tile_rows;
    load(first_row, block, tile);
    count(block, tile);
    const int* winners = reduce(block, tile);
    block.each(tile_rows, [&](int row) {
      if (first_row + row >= rows.count) return;
      const int winner = winners[row];
      const bool all_nan = tile.counts[winner] == 0;
      rows.store(first_row + row, all_nan ? rows.length - 1 : winner - (row << pitch_bits));
    });
  }

  ONNX_OPS_HOST_DEVICE void load(int64_t first_row, gpu::Block block, Tile<Key>& tile) const {
    const int row_bits = kTileBits - pitch_bits;
    block.each(kTileSize, [&](int i) {
      // Neighbouring threads read neighbouring elements.
      const int row = rows.strided() ? i & ((1 << row_bits) - 1) : i >> pitch_bits;
      const int column = rows.strided() ? i >> row_bits : i & ((1 << pitch_bits) - 1);
      const bool present = first_row + row < rows.count && column < rows.length;
      const Key key = present ? rows.key(rows.start_of(first_row + row), column) : Key{0};
      tile.keys[(row << pitch_bits) + column] = key;
      tile.waiting[(row << pitch_bits) + column] = present && !rows.is_nan(key);
      tile.counts[i] = tile.bids[i] = tile.bids[kTileSize + i] = 0;
    });
  }

  ONNX_OPS_HOST_DEVICE void count(gpu::Block block, Tile<Key>& tile) const {
    uint64_t multiplier = 1;
    for (int round = 0, left = true; left; ++round) {
      multiplier *= 0x9e3779b97f4a7c15;
      const auto bid_for = [&](int i) -> int& {
        const uint64_t hash = static_cast<uint64_t>(tile.keys[i]) * multiplier >> (63 - pitch_bits);
        return tile.bids[(i >> pitch_bits << (pitch_bits + 1)) + hash];
      };
      block.each(kTileSize, [&](int i) {
        if (tile.waiting[i]) block.raise(bid_for(i), round * kTileSize + i);
      });
      left = block.any(kTileSize, [&](int i) {
        if (!tile.waiting[i]) return false;
        const int owner = bid_for(i) & (kTileSize - 1);
        if (tile.keys[owner] != tile.keys[i]) return true;
        block.add(tile.counts[owner], 1);
        return tile.waiting[i] = false;
      });
    }
  }

  // Returns the position of each row's best element. The bids' memory holds the tournament.
  ONNX_OPS_HOST_DEVICE const int* reduce(gpu::Block block, Tile<Key>& tile) const {
    const int* entrants = nullptr;
    int* winners = tile.bids;
    for (int bits = pitch_bits; bits > 0;) {
      const int fan_bits = bits < kFanBits ? bits : kFanBits, rest = bits - fan_bits;
      const int matches = kTileSize >> pitch_bits << rest;
      block.each(matches, [&](int match) {
        // Entrants lie far apart, so that neighbouring threads use different banks.
        const int first = (match >> rest << bits) + (match & ((1 << rest) - 1));
        int best = entrants ? entrants[first] : first;
        for (int i = 1; i < 1 << fan_bits; ++i) {
          const int place = first + (i << rest), rival = entrants ? entrants[place] : place;
          if (beats(tile.counts[rival], tile.keys[rival], tile.counts[best], tile.keys[best])) {
            best = rival;
          }
        }
        winners[match] = best;
      });
      entrants = winners;
      winners += matches;
      bits = rest;
    }
    return entrants;
  }

  Rows<Key> rows;
  // A row takes 2^pitch_bits places in the tile, and at least two.
  int pitch_bits;
};

template <class Key>
void count_in_tiles(const gpu::Queue& queue, const Rows<Key>& rows) {
  const auto pitch_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(rows.length - 1)));
  queue.for_each_block<Tile<Key>>(ceil_div(rows.count, kTileSize >> pitch_bits),
                                  CountTile<Key>{rows, pitch_bits});
}

}  // namespace onnx_ops::mode
