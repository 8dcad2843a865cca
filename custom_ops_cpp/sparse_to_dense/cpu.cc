// SparseToDense on the CPU. With the sites sorted, each task zeroes a tile of the output and writes
// that tile's sites while it is still in the cache.
#include <cstring>

#include "sparse/sorted_sites.h"
#include "sparse_to_dense/plan.h"

namespace onnx_ops::sparse {
namespace {

constexpr int64_t kTileBytes = 256 << 10;
// Channels first, a tile takes one cache line of each site's row.
constexpr int64_t kStripBytes = 64;

// Replaces each key by the number of its cell in the grid, which keeps them sorted.
void to_cells(Context& context, const Grid& grid, const KeyLayout& layout, Pairs& sites) {
  context.parallel_for(std::ssize(sites.parts), [&](int64_t part) {
    for (int64_t i = sites.parts[part].begin; i < sites.parts[part].end; ++i) {
      uint64_t cell = 0;
      for (int axis = 0; axis < 4; ++axis) {
        cell = cell * grid.size[axis] + layout.coordinate(sites.keys[i], axis);
      }
      sites.keys[i] = cell;
    }
  });
}

// Calls visit(cell - begin, row) for the sites in cells [begin, end); duplicates in row order.
template <class Visit>
void for_sites_in(const Pairs& sites, uint64_t begin, uint64_t end, Visit visit) {
  const uint64_t* cells = sites.keys.get();
  const int32_t* rows = sites.rows.get();
  for (auto i = std::lower_bound(cells, cells + sites.size(), begin) - cells; cells[i] < end; ++i) {
    visit(static_cast<int64_t>(cells[i] - begin), rows[i]);
  }
}

void write_channels_last(Context& context, const ToDensePlan& plan, const Pairs& sites,
                         const std::byte* values, std::byte* dense) {
  const int64_t row_bytes = plan.channels * plan.element_bytes;
  const int64_t cells = plan.grid.size[0] * plan.volume;
  context.parallel_ranges(cells, kTileBytes / row_bytes, [&](int64_t begin, int64_t end) {
    std::byte* tile = dense + begin * row_bytes;
    std::memset(tile, 0, (end - begin) * row_bytes);
    for_sites_in(sites, begin, end, [=](int64_t cell, int64_t row) {
      std::memcpy(tile + cell * row_bytes, values + row * row_bytes, row_bytes);
    });
  });
}

template <class T>
void write_channels_first(Context& context, const ToDensePlan& plan, const Pairs& sites,
                          const T* values, T* dense) {
  const int64_t channels = plan.channels, volume = plan.volume;
  const int64_t strip = std::min<int64_t>(channels, kStripBytes / sizeof(T));
  const int64_t length = std::min<int64_t>(volume, kTileBytes / sizeof(T) / strip);
  const int64_t strips = ceil_div(channels, strip), stretches = ceil_div(volume, length);
  const int64_t tiles = plan.grid.size[0] * strips * stretches;
  const int64_t grain = kTileBytes / (strip * length * sizeof(T));
  context.parallel_ranges(tiles, grain, [&](int64_t first_tile, int64_t end_tile) {
    for (int64_t i = first_tile; i < end_tile; ++i) {
      const int64_t batch = i / stretches / strips, channel = i / stretches % strips * strip;
      const int64_t begin = i % stretches * length, cells = std::min(length, volume - begin);
      const int64_t width = std::min(strip, channels - channel);
      T* tile = dense + (batch * channels + channel) * volume + begin;
      for (int64_t c = 0; c < width; ++c) std::memset(tile + c * volume, 0, cells * sizeof(T));
      const int64_t first = batch * volume + begin;
      for_sites_in(sites, first, first + cells, [=](int64_t cell, int64_t row) {
        const T* from = values + row * channels + channel;
        for (int64_t c = 0; c < width; ++c) tile[c * volume + cell] = from[c];
      });
    }
  });
}

class SparseToDense final : public Kernel {
 public:
  explicit SparseToDense(const Node& node) : channels_first_(read_channels_first(node)) {}

  void run(Context& context) const override {
    const Tensor values = context.input(1);
    const ToDensePlan plan =
        plan_to_dense(channels_first_, context.input(0), values, context.input(2));
    const KeyLayout layout = key_layout(plan.grid, "the shape");
    Pairs sites = sort_sites(context, {plan.sites}, plan.grid, layout).pairs;
    void* dense = context.output(0, plan.output_shape);
    if (plan.output_bytes == 0) return;
    to_cells(context, plan.grid, layout, sites);
    if (!plan.channels_first) {
      return write_channels_last(context, plan, sites, values.as<std::byte>(),
                                 static_cast<std::byte*>(dense));
    }
    with_width(plan.element_bytes, [&]<class T>(T) {
      write_channels_first(context, plan, sites, values.as<T>(), static_cast<T*>(dense));
    });
  }

 private:
  const bool channels_first_;
};

const Registration<SparseToDense> registration(to_dense_signature());

}  // namespace
}  // namespace onnx_ops::sparse
