// Rows that need no table: those that a few keys fill, and those that are sorted already. Both are
// also a table's worst case, where each increment waits for the one before.
#pragma once

#include <optional>

#include "mode/key_span.h"

namespace onnx_ops::mode {
namespace {

constexpr int64_t kVoters = 64;
// On shorter rows, asking costs more than it saves.
constexpr int64_t kShortestPolledRow = 512;

// Keys that, by a small sample, leave too little of a span for any other to win. None otherwise.
template <class Key>
struct CommonKeys {
  static constexpr int kMost = std::clamp<int>(2 * kLanes<Key>, 8, 16);

  explicit CommonKeys(KeySpan<Key> span) {
    if (span.count < kShortestPolledRow) return;
    std::array<Key, kVoters> votes;
    // An odd step does not fall in with channels or image widths.
    const int64_t step = (span.count / kVoters - 1) | 1;
    for (int64_t i = 0; i < kVoters; ++i) votes[i] = span.data[i * step];
    int64_t rest = kVoters, most = 0, loners = 0;
    for (const Key key : votes) {
      if (std::find(begin(), end(), key) != end()) continue;
      const int64_t count = count_of(key, {votes.data(), kVoters});
      if (count == 1 && ++loners > 4 + most) break;
      if (count == 1) continue;
      keys[size++] = key;
      rest -= count;
      most = std::max(most, count);
      if (2 * rest < most) return;
      if (size == kMost) break;
    }
    if (rest >= most) size = 0;
  }

  const Key* begin() const { return keys.data(); }
  const Key* end() const { return keys.data() + size; }

  // Given each key's count among `total`, returns true if `best` is final.
  bool settle(const int64_t* counts, int64_t total, Winner<Key>& best) const {
    for (int i = 0; i < size; ++i) {
      best.consider({keys[i], counts[i]});
      total -= counts[i];
    }
    return total < best.count;
  }

  std::array<Key, kMost> keys;
  int size = 0;
};

// The mode of a row in ascending order. It gives up at the first vector that is not.
template <class Format, class Key = typename Format::Key>
std::optional<Winner<Key>> mode_if_sorted(KeySpan<Key> row) {
  const auto key = [&](int64_t i) { return Format::key_of(row.data[i]); };
  const auto keys = [&](int64_t i) { return keys_of<Format>(row.vector_at(i)); };
  if (row.count <= kLanes<Key> || (Format::kIsFloat && key(row.count - 1) == kHighest<Key>)) {
    return std::nullopt;
  }
  for (int64_t next = 1; next < row.count; next += kLanes<Key>) {
    const int64_t i = std::min(next, row.count - kLanes<Key>);
    if (any(keys(i - 1) > keys(i))) return std::nullopt;
  }
  // A longer run than the best has equal keys `best.count` apart.
  Winner<Key> best{key(0), 1};
  for (int64_t i = 0; i + best.count < row.count;) {
    const bool whole = i + best.count + kLanes<Key> <= row.count;
    if (whole && none(keys(i) == keys(i + best.count))) {
      i += kLanes<Key>;
    } else if (key(i) != key(i + best.count)) {
      ++i;
    } else {
      const Key found = key(i);
      const Key* end = std::partition_point(row.data + i, row.data + row.count, [&](Key bits) {
        return Format::key_of(bits) == found;
      });
      best = {found, end - row.data - i};
      i += best.count;
    }
  }
  return best;
}

}  // namespace
}  // namespace onnx_ops::mode
