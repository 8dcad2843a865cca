// Both operators in both layouts, seen as one job: streams woven together, or taken apart.
#pragma once

#include "pixel_shuffle/plan.h"

namespace onnx_ops::pixel_shuffle {

// Each tensor is a row of equal blocks. In the woven one a block is
// [line][group][position][stream]. In the other, the positions of one stream are adjacent, and a
// block is [band][line][...].
//
//          block        line   group  position  stream  woven side  band
//   NCHW   (n, c)       h      i      w         j       wide        (i, j)
//   NHWC   (n, h)       w      -      c         (i, j)  deep        i
//
// Strides and offsets are in bytes.
struct Weave {
  explicit Weave(const Plan& plan) : element(plan.element_bytes) {
    const Geometry& g = plan.geometry;
    const bool last = g.channels_last;
    weaves = (plan.direction == Direction::kShuffle) != last;
    blocks = g.batch * (last ? g.height : g.channels);
    lines = last ? g.width : g.height;
    groups = last ? 1 : g.factor;
    run = (last ? g.channels : g.width) * element;
    streams_per_band = last ? g.factor : 1;
    streams = g.factor * streams_per_band;
  }

  int64_t woven_line() const { return groups * run * streams; }
  int64_t band_line() const { return streams_per_band * run; }
  int64_t band() const { return lines * band_line(); }
  int64_t block() const { return lines * woven_line(); }
  int64_t group_offset(int64_t group) const { return group * streams * band(); }
  int64_t stream_offset(int64_t stream) const {
    return stream / streams_per_band * band() + stream % streams_per_band * run;
  }

  // Whether the woven tensor is the output.
  bool weaves;
  int64_t blocks, lines, groups, streams, streams_per_band;
  // The bytes of one element, and of all the positions of one stream in one line.
  int64_t element, run;
};

// One task's share: the same lines of each of several blocks. Pointers are to the first block.
struct Part {
  const std::byte* input;
  std::byte* output;
  int64_t blocks, first_line, end_line;
};

}  // namespace onnx_ops::pixel_shuffle
