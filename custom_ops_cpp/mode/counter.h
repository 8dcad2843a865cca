// The mode of keys that fit in cache, on one thread.
#pragma once

#include "core/context.h"
#include "mode/shortcuts.h"
#include "mode/sieve.h"

namespace onnx_ops::mode {
namespace {

template <class Key>
class Counter {
 public:
  Counter(int64_t capacity, Context& context)
      : slots_(power_of_two_above(16 * capacity, kMaxSlots)),
        room_(context.scratch<Key>(capacity)),
        owners_(context.scratch<Key>(std::min(slots_, kMaxHashSlots))),
        counts_(context.scratch<int32_t>(slots_)) {}

  // Space for `capacity` keys, which `improve` overwrites. Its input may lie here.
  Key* room() const { return room_.get(); }

  // Returns the better of `best` and the mode of these keys.
  Winner<Key> improve(Winner<Key> best, KeySpan<Key> keys) {
    // Keys chosen to collide exhaust the budget, and are sorted.
    int64_t budget = keys.count <= INT32_MAX ? 4 * keys.count : 0;
    for (int round = 1; keys.count >= std::max<int64_t>(best.count, 1); ++round) {
      budget -= keys.count;
      if (budget < 0) return improve_by_sorting(best, keys);
      const Range<Key> range = range_of(keys);
      if (!is_tiny(range) && settled_by_common_keys(keys, best)) break;
      if (range.span() < static_cast<uint64_t>(std::min(slots_, 16 * keys.count + 256))) {
        std::fill_n(counts_.get(), range.span() + 1, 0);
        count_directly(keys, range, counts_.get());
        best.consider(direct_winner(counts_.get(), range));
        break;
      }
      if (sifting_pays_ && keys.count >= kFewestSifted) {
        // Of the keys that occur once, only the lowest can win.
        best.consider({range.low, 1});
        const int64_t before = keys.count;
        keys = sift(keys, std::max<int64_t>(best.count, 2), round);
        if (keys.count < before) continue;
        sifting_pays_ = round > 1;
      }
      const int64_t slots = power_of_two_above(3 * keys.count, std::min(slots_, kMaxHashSlots));
      // Not cleared: every slot that a key looks at has just been given an owner.
      const HashTable<Key> table{Hash(slots, round), owners_.get()};
      table.elect(keys);
      std::fill_n(counts_.get(), slots, 0);
      keys = {room(), table.count(keys, counts_.get(), room())};
      best.consider(table.winner(counts_.get()));
    }
    return best;
  }

 private:
  static constexpr int64_t kFewestSifted = 128;

  // Drops keys that cannot occur `least` times.
  KeySpan<Key> sift(KeySpan<Key> keys, int64_t least, int round) const {
    const Hash hash(power_of_two_above(8 * keys.count, 4 * slots_), round);
    const Sieve<Key> sieve{hash, reinterpret_cast<uint8_t*>(counts_.get())};
    const int64_t kept =
        sieve.sift(keys, static_cast<uint8_t>(std::min<int64_t>(least, UINT8_MAX)), room());
    return kept < keys.count ? KeySpan<Key>{room(), kept} : keys;
  }

  static bool settled_by_common_keys(KeySpan<Key> keys, Winner<Key>& best) {
    const CommonKeys common(keys);
    std::array<int64_t, CommonKeys<Key>::kMost> counts;
    for (int i = 0; i < common.size; ++i) counts[i] = count_of(common.keys[i], keys);
    return common.settle(counts.data(), keys.count, best);
  }

  Winner<Key> improve_by_sorting(Winner<Key> best, KeySpan<Key> keys) const {
    Key *run = room(), *end = run + keys.count;
    std::memmove(run, keys.data, keys.count * sizeof(Key));
    std::sort(run, end);
    while (run != end) {
      Key* next = std::find_if(run, end, [&](Key key) { return key != *run; });
      best.consider({*run, next - run});
      run = next;
    }
    return best;
  }

  int64_t slots_;
  // Until one row has too many repeats: the next ones are likely to have them too.
  bool sifting_pays_ = true;
  Scratch<Key> room_, owners_;
  Scratch<int32_t> counts_;
};

}  // namespace
}  // namespace onnx_ops::mode
