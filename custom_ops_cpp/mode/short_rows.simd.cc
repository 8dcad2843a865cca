// A tile holds one row in each vector lane: vector i has element i of every row.
#include "mode/cpu.h"
#include "mode/network.h"

namespace onnx_ops::mode {
namespace {

template <class Key>
void load_tile(const Key* x, const Layout& layout, int64_t first_row, Batch<Key>* tile) {
  const auto [outer, length, inner] = layout;
  const int64_t rows = std::min(kLanes<Key>, layout.rows() - first_row);
  Key* elements = reinterpret_cast<Key*>(tile);
  if (inner == 1 && (first_row + kLanes<Key>)*length + kPieceLanes<Key> <= layout.elements()) {
    return transpose(x + first_row * length, length, length, elements, kLanes<Key>);
  }
  // Rows of one outer index lie side by side. Each such run is loaded in place, over the lanes
  // from its own to the last.
  int64_t column = first_row % inner, start = layout.start_of(first_row);
  for (int64_t lane = 0; lane < rows;) {
    const int64_t run = std::min(inner - column, rows - lane);
    const Key* source = x + start - lane;
    if (start - lane + (length - 1) * inner + kLanes<Key> > layout.elements()) {
      if (lane == 0) std::fill_n(tile, length, Batch<Key>(Key{0}));
      for (int64_t i = 0; i < length; ++i) {
        std::copy_n(source + i * inner + lane, run, elements + i * kLanes<Key> + lane);
      }
    } else if (lane == 0) {
      for (int64_t i = 0; i < length; ++i) tile[i] = Batch<Key>::load_unaligned(source + i * inner);
    } else {
      const auto taken = Batch<Key>::batch_bool_type::from_mask(~uint64_t{0} >>
                                                                (64 - kLanes<Key>) >> lane << lane);
      for (int64_t i = 0; i < length; ++i) {
        tile[i] = select(taken, Batch<Key>::load_unaligned(source + i * inner), tile[i]);
      }
    }
    lane += run;
    start += length * inner - column;
    column = 0;
  }
}

// A multiple of `least`. The processor prefetches for a few strided loads, but not for dozens.
int64_t tiles_per_panel(const Layout& layout, int64_t least) {
  if (layout.inner < 256 || layout.length <= 32) return least;
  return layout.length <= 512 ? 8 : layout.length <= 1024 ? 4 : least;
}

// Tiles that lie side by side are read together, a few cache lines at a time.
template <class Key>
void load_tiles(const Key* x, const Layout& layout, int64_t first_row, int64_t count,
                Batch<Key>* tiles) {
  const auto [outer, length, inner] = layout;
  if (inner > 1 && first_row % inner + count * kLanes<Key> <= inner) {
    const Key* source = x + layout.start_of(first_row);
    for (int64_t i = 0; i < length; ++i, source += inner) {
      for (int64_t t = 0; t < count; ++t) {
        tiles[t * length + i] = Batch<Key>::load_unaligned(source + t * kLanes<Key>);
      }
    }
    return;
  }
  for (int64_t t = 0; t < count; ++t) {
    load_tile(x, layout, first_row + t * kLanes<Key>, tiles + t * length);
  }
}

// Sorts the keys, and returns the first of each lane's longest runs.
template <bool kSkipNan, class Key>
Batch<Key> most_frequent(Batch<Key>* keys, int64_t length) {
  sort_lanes(keys, length);
  // Counting up from the lowest key lets a signed lane hold an unsigned count.
  const Batch<Key> once(kLowest<Key>), one(Key{1}), nan(kHighest<Key>);
  Batch<Key> run = once, longest = once, winner = keys[0];
  for (int64_t i = 1; i < length; ++i) {
    auto repeats = keys[i] == keys[i - 1];
    if constexpr (kSkipNan) repeats = repeats & (nan > keys[i]);
    run = select(repeats, run + one, once);
    winner = select(run > longest, keys[i], winner);
    longest = max(run, longest);
  }
  return winner;
}

// Labels are often 64 bits wide but need 32: an integer's low half, or a float's high half. If
// that holds for every value, two tiles are sorted as one.
template <class Format>
bool most_frequent_narrowed(const Batch<int64_t>* tiles, int64_t length, Batch<int64_t>* room,
                            std::array<Batch<int64_t>, 2>& winners) {
  using Wide = Batch<uint64_t>;
  const Wide bias(uint64_t{1} << 31), low_half(0xffffffff);
  auto* keys = reinterpret_cast<Batch<int32_t>*>(room);
  Wide lost(uint64_t{0});
  for (int64_t i = 0; i < length; ++i) {
    const Wide a = xsimd::bitwise_cast<uint64_t>(keys_of<Format>(tiles[i]));
    const Wide b = xsimd::bitwise_cast<uint64_t>(keys_of<Format>(tiles[length + i]));
    // NaN's key loses bits too.
    lost |= Format::kIsFloat ? (a | b) << 32 : (a + bias) | (b + bias);
    keys[i] =
        xsimd::bitwise_cast<int32_t>(Format::kIsFloat ? (a >> 32) | b : (a & low_half) | (b << 32));
  }
  if (any((lost >> 32) != Wide(uint64_t{0}))) return false;
  const auto both = xsimd::bitwise_cast<int64_t>(most_frequent<false>(keys, length));
  winners = {both << 32, (both >> 32) << 32};
  if constexpr (!Format::kIsFloat) winners = {winners[0] >> 32, both >> 32};
  return true;
}

template <class Format, class Key = typename Format::Key>
void store_tile(const Plan& plan, int64_t first_row, const Batch<Key>* tile, Batch<Key> winner) {
  Batch<Key> value = winner, index(Key{0}), position(Key{0});
  if constexpr (!Format::kIsFloat) value = keys_of<Format>(winner);
  // A float's key has lost the sign of zero and the payload of NaN.
  if (Format::kIsFloat || plan.indices) {
    for (int64_t i = 0; i < plan.layout.length; ++i, position += Key{1}) {
      const auto found = keys_of<Format>(tile[i]) == winner;
      index = select(found, position, index);
      if constexpr (Format::kIsFloat) value = select(found, tile[i], value);
    }
  }
  const auto store = [&](int64_t rows) {
    std::array<Key, kLanes<Key>> lanes;
    value.store_unaligned(lanes.data());
    std::memcpy(static_cast<Key*>(plan.values) + first_row, lanes.data(), rows * sizeof(Key));
    if (!plan.indices) return;
    index.store_unaligned(lanes.data());
    int64_t* indices = plan.indices + first_row;
    for (int64_t i = 0; i < rows; ++i)
      indices[i] = static_cast<std::make_unsigned_t<Key>>(lanes[i]);
  };
  const int64_t left = plan.layout.rows() - first_row;
  left >= kLanes<Key> ? store(kLanes<Key>) : store(left);
}

template <class Format, class Key = typename Format::Key>
void sort_rows(const Plan& plan, int64_t begin, int64_t end, Context& context) {
  constexpr bool kMayNarrow = sizeof(Key) == 8;
  constexpr int64_t kTiles = kMayNarrow ? 2 : 1;
  const int64_t length = plan.layout.length;
  const int64_t panel = tiles_per_panel(plan.layout, kTiles);
  const auto memory = context.scratch<Batch<Key>>(panel * length + sorting_room(length));
  Batch<Key>* keys = memory.get() + panel * length;
  bool narrow = kMayNarrow;
  for (int64_t row = begin, used = panel; row < end; row += kTiles * kLanes<Key>, used += kTiles) {
    const int64_t left = ceil_div(end - row, kLanes<Key>), count = std::min(kTiles, left);
    if (used == panel) {
      load_tiles(static_cast<const Key*>(plan.x), plan.layout, row, std::min(panel, left),
                 memory.get());
      used = 0;
    }
    const Batch<Key>* tiles = memory.get() + used * length;
    std::array<Batch<Key>, kTiles> winners{};
    if constexpr (kMayNarrow) {
      narrow =
          narrow && count == kTiles && most_frequent_narrowed<Format>(tiles, length, keys, winners);
    }
    for (int64_t t = 0; t < count; ++t) {
      const Batch<Key>* tile = tiles + t * length;
      if (!narrow) {
        for (int64_t i = 0; i < length; ++i) keys[i] = keys_of<Format>(tile[i]);
        winners[t] = most_frequent<Format::kIsFloat>(keys, length);
      }
      store_tile<Format>(plan, row + t * kLanes<Key>, tile, winners[t]);
    }
  }
}

}  // namespace

template <>
void sort_short_rows<kIsa>(const Plan& plan, Context& context) {
  with_format(plan.type, [&]<class Format>(Format) {
    const int64_t panel = tiles_per_panel(plan.layout, 2) * kLanes<typename Format::Key>;
    const int64_t grain = ceil_div(kElementsPerTask, plan.layout.length * panel) * panel;
    context.parallel_ranges(plan.layout.rows(), grain, [&](int64_t begin, int64_t end) {
      sort_rows<Format>(plan, begin, end, context);
    });
  });
}

}  // namespace onnx_ops::mode
