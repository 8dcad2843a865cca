// Nearly distinct keys: finding the few that may repeat is cheaper than counting them all.
#pragma once

#include "mode/tally.h"

namespace onnx_ops::mode {
namespace {

// Counts keys by slot, whoever they are. No key occurs more often than its slot's load.
template <class Key>
struct Sieve {
  Hash hash;
  uint8_t* loads;

  // Writes to `kept`, which may be where they came from, the keys whose slots hold `least` or
  // more, and returns how many. If that is over half of them, it writes nothing and returns all.
  int64_t sift(KeySpan<Key> keys, uint8_t least, Key* kept) const {
    const Sieve sieve = *this;
    std::fill_n(loads, hash.slots(), uint8_t{0});
#pragma GCC unroll 4
    for (int64_t i = 0; i < keys.count; ++i) ++sieve.loads[sieve.hash(keys.data[i])];
    const auto [total, light] = weigh(least);
    // A load that wrapped round is missing from the total.
    if (total != keys.count || 2 * light < total) return keys.count;
    if (light == total) return 0;
    return keep_if(keys, kept, [sieve, least](KeySpan<Key> block, uint8_t* heavy) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < block.count; ++i) heavy[i] = sieve.loads[sieve.hash(block.data[i])];
      for (int64_t i = 0; i < block.count; ++i) heavy[i] = heavy[i] >= least;
    });
  }

 private:
  // The sum of all loads, and of those below `least`.
  std::pair<int64_t, int64_t> weigh(uint8_t least) const {
    using Bytes = Batch<uint8_t>;
    Batch<uint64_t> total(0), light(0);
    for (int64_t i = 0; i < hash.slots(); i += Bytes::size) {
      const Bytes some = Bytes::load_aligned(loads + i);
      total += sums_of_eight(some);
      light += sums_of_eight(select(some < Bytes(least), some, Bytes(0)));
    }
    return {reduce_add(total), reduce_add(light)};
  }
};

}  // namespace
}  // namespace onnx_ops::mode
