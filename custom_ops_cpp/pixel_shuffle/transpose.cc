#include "pixel_shuffle/transpose.h"

#include <bit>

namespace onnx_ops::pixel_shuffle {

Transpose::Transpose(const Weave& weave) : weave(weave) {
  for (int64_t stream = 0; stream < weave.streams; ++stream) {
    stream_offsets.push_back(weave.stream_offset(stream));
  }
  const int element = static_cast<int>(weave.element);
  needs_lookup = weave.streams * element < 16;
  side = needs_lookup ? std::bit_ceil(static_cast<unsigned>(weave.streams)) : 16 / element;
  if (!needs_lookup) return;

  const int streams = static_cast<int>(weave.streams), unit = 16 / side;
  const int used = streams * unit, padding = 16 - used;
  for (Lookup* lookup : {&row, &last_row, &before_last_row}) lookup->fill(std::byte{0x80});
  for (int woven = 0; woven < used; ++woven) {
    const int index = woven / element;
    const int square = index % streams * unit + index / streams * element + woven % element;
    if (weave.weaves) {
      row[woven] = last_row[woven + padding] = std::byte(square);
      if (woven >= used - padding) before_last_row[woven - used + padding] = std::byte(square);
    } else {
      row[square] = std::byte(woven);
      last_row[square] = std::byte(woven + padding);
    }
  }
}

}  // namespace onnx_ops::pixel_shuffle
