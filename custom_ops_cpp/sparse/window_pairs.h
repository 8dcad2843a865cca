// Which input rows feed which output sites, on the CPU.
#pragma once

#include "sparse/sort.h"
#include "sparse/window.h"

namespace onnx_ops::sparse {

// Heavily overlapping windows make many more (output key, input row) pairs than there are input and
// output rows. So the input is taken in rounds, and memory follows the rows rather than the pairs.
class WindowPairs {
 public:
  WindowPairs(Context& context, const Geometry& geometry, const Sites& sites);

  // The row at which a round that starts at `begin` ends, given this many output rows.
  int64_t round_end(int64_t begin, int64_t output_rows) const;

  // Checks rows [begin, end), and returns their pairs, sorted.
  Pairs sorted(int64_t begin, int64_t end) const;

  // The sorted keys of all output sites.
  struct Keys {
    Scratch<uint64_t> keys;
    int64_t count;
  };
  Keys output_keys() const;

 private:
  // A `Reach` as two numbers that add up over the axes. `key` is the first window's field of a
  // key, and `counts` has the number of windows in that axis's field of 21 bits.
  struct Code {
    uint64_t key, counts;
  };

  Code encode(int axis, int64_t coordinate) const;
  void tabulate(int axis);
  template <class Index>
  int64_t expand(const Index* indices, int64_t begin, int64_t end, uint64_t* keys,
                 int32_t* rows) const;

  Context& context_;
  const Geometry& geometry_;
  const Sites& sites_;
  // For each window that a site may feed: its offset from the first, and the counts that it needs.
  std::vector<Code> slots_;
  // The code of every coordinate, along those axes that are shorter than the list of sites.
  Scratch<Code> tables_[4];
};

}  // namespace onnx_ops::sparse
