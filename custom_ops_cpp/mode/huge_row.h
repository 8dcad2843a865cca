// The mode of one row, on every thread.
//
// A sample picks the keys that a table counts in one pass. What it leaves, if that could still
// win, is split by hash into buckets that fit in cache. The sample affects the time alone.
#pragma once

#include <mutex>
#include <vector>

#include "mode/counter.h"

namespace onnx_ops::mode {
namespace {

// Bucket b then runs from bounds[b] to bounds[b + 1]. `ranks` is room for one number a key: with
// those found first, no store's address waits for a counter that is still changing.
template <class Key>
[[gnu::noinline]] void order_by_bucket(KeySpan<Key> keys, const Hash hash, int32_t* ranks,
                                       int32_t* bounds, Key* target) {
  std::fill_n(bounds, hash.slots() + 1, 0);
#pragma GCC unroll 4
  for (int64_t i = 0; i < keys.count; ++i) ranks[i] = bounds[hash(keys.data[i])]++;
  std::exclusive_scan(bounds, bounds + hash.slots() + 1, bounds, int32_t{0});
#pragma GCC unroll 4
  for (int64_t i = 0; i < keys.count; ++i) {
    const Key key = keys.data[i];
    target[bounds[hash(key)] + ranks[i]] = key;
  }
}

// A table beyond the second-level cache still beats buckets, if the row is longer than it.
constexpr int64_t kWidestWindow = 1 << 19;

template <class Key>
class HugeRow {
 public:
  using Reader = KeySpan<Key> (*)(const Key* elements, int64_t count, Key* room);

  HugeRow(const Key* elements, int64_t length, Reader read, Context& context)
      : elements_(elements),
        length_(length),
        read_(read),
        context_(context),
        chunk_(std::clamp<int64_t>(length / 256, kShortestChunk, 1 << 24)),
        left_(context.scratch<Key>(length)),
        left_counts_(ceil_div(length, chunk_)) {}

  Winner<Key> find() {
    const bool counted = count_sampled_keys();
    const int64_t left =
        counted ? std::accumulate(left_counts_.begin(), left_counts_.end(), int64_t{0}) : length_;
    if (left >= std::max<int64_t>(best_.count, 1)) count_in_buckets(counted, left);
    return best_;
  }

 private:
  // Not a power of two, or buckets of equal size would compete for the same cache sets.
  static constexpr int64_t kShortestChunk = 60'000;
  static constexpr int64_t kSampleRun = 16, kLargestSample = 1 << 14;
  static constexpr int64_t kBucketSize = 1 << 15, kMaxBuckets = 1 << 14;

  int64_t chunks() const { return std::ssize(left_counts_); }
  int64_t size_of_chunk(int64_t chunk) const { return std::min(chunk_, length_ - chunk * chunk_); }
  Key* left_in(int64_t chunk) const { return left_.get() + chunk * chunk_; }

  // Returns false, having counted nothing, if no table would take much of the row.
  bool count_sampled_keys() {
    const int64_t runs = std::min(kLargestSample, length_ / 64) / kSampleRun;
    const auto room = context_.scratch<Key>(2 * runs * kSampleRun);
    for (int64_t run = 0; run < runs; ++run) {
      // Even runs first, so that each half of the sample spans the row.
      const int64_t place = run / 2 + run % 2 * ((runs + 1) / 2);
      std::copy_n(elements_ + length_ / runs * run, kSampleRun, &room[place * kSampleRun]);
    }
    Key* spare = &room[runs * kSampleRun];
    const KeySpan<Key> sample = read_(room.get(), runs * kSampleRun, spare);
    if (sample.count == 0) return false;
    const Range<Key> range = range_of(sample);
    if (!is_tiny(range) && settled_by(poll(sample))) return true;
    const auto widest = static_cast<uint64_t>(std::clamp(length_ / 2, kMaxSlots, kWidestWindow));
    if (range.span() >= widest) return count_by_hash(sample);
    count_by_offset(range);
    return true;
  }

  // One poll can be unlucky, and on a row this long another costs nothing.
  static CommonKeys<Key> poll(KeySpan<Key> sample) {
    CommonKeys common(sample);
    for (int64_t skip = 1; common.size == 0 && skip < std::min<int64_t>(4, sample.count); ++skip) {
      common = CommonKeys<Key>({sample.data + skip, sample.count - skip});
    }
    return common;
  }

  bool settled_by(const CommonKeys<Key>& common) {
    if (common.size == 0) return false;
    // The slot after the keys' counts all that are not NaN.
    const auto totals = tally(common.size + 1, [&](KeySpan<Key> keys, int32_t* counts, Key*) {
      for (const Key key : common) *counts++ += static_cast<int32_t>(count_of(key, keys));
      *counts += static_cast<int32_t>(keys.count);
      return 0;
    });
    return common.settle(totals.get(), totals[common.size], best_);
  }

  void count_by_offset(Range<Key> window) {
    // A margin catches most of the values that the sample missed.
    const auto margin = static_cast<int64_t>(window.span() / 8 + 64);
    window.low = static_cast<Key>(std::max<int64_t>(window.low, kLowest<Key> + margin) - margin);
    window.high = static_cast<Key>(std::min<int64_t>(window.high, kHighest<Key> - margin) + margin);
    const auto totals =
        tally(window.span() + 1, [window](KeySpan<Key> keys, int32_t* counts, Key* left) {
          const Range<Key> range = range_of(keys);
          int64_t missed = 0;
          if (keys.count > 0 && range.low >= window.low && range.high <= window.high) {
            count_directly(keys, range, counts + window.offset_of(range.low));
            return missed;
          }
          for (const Key key : std::span(keys.data, keys.count)) {
            const uint64_t slot = window.offset_of(key);
            if (slot <= window.span()) {
              ++counts[slot];
            } else {
              left[missed++] = key;
            }
          }
          return missed;
        });
    best_.consider(direct_winner(totals.get(), window));
  }

  bool count_by_hash(KeySpan<Key> sample) {
    const Hash hash(power_of_two_above(2 * sample.count, kMaxHashSlots), 1);
    const auto owners = context_.scratch<Key>(hash.slots());
    const HashTable<Key> table{hash, owners.get()};
    table.clear();
    const int64_t half = sample.count / 2;
    table.elect({sample.data, half});
    const auto known = std::count_if(sample.data + half, sample.data + sample.count,
                                     [&](Key key) { return owners[hash(key)] == key; });
    if (4 * known < half) return false;
    table.elect({sample.data + half, sample.count - half});
    const auto totals = tally(hash.slots(), [&](KeySpan<Key> keys, int32_t* counts, Key* left) {
      return table.count(keys, counts, left);
    });
    best_.consider(table.winner(totals.get()));
    return true;
  }

  // Runs `count(keys, counts, left)` over the row, and returns the sum of the tasks' tables.
  template <class Count>
  Scratch<int64_t> tally(int64_t slots, const Count& count) {
    auto totals = context_.scratch<int64_t>(slots);
    std::fill_n(totals.get(), slots, 0);
    std::mutex mutex;
    context_.parallel_ranges(
        chunks(), ceil_div(4 * slots, chunk_), [&](int64_t begin, int64_t end) {
          const auto counts = context_.scratch<int32_t>(slots);
          std::fill_n(counts.get(), slots, 0);
          alignas(64) std::array<Key, kBatchOfKeys> room;
          for (int64_t chunk = begin; chunk < end; ++chunk) {
            int64_t missed = 0;
            for (int64_t i = 0; i < size_of_chunk(chunk); i += kBatchOfKeys) {
              const int64_t size = std::min(kBatchOfKeys, size_of_chunk(chunk) - i);
              const KeySpan<Key> keys = read_(elements_ + chunk * chunk_ + i, size, room.data());
              missed += count(keys, counts.get(), left_in(chunk) + missed);
            }
            left_counts_[chunk] = missed;
          }
          const std::lock_guard lock(mutex);
          std::transform(counts.get(), counts.get() + slots, totals.get(), totals.get(),
                         std::plus());
        });
    return totals;
  }

  void split_chunk(int64_t chunk, bool counted, const Hash hash, int32_t* bounds) const {
    const auto room = context_.scratch<Key>(chunk_);
    Key* target = left_in(chunk);
    KeySpan<Key> keys{room.get(), left_counts_[chunk]};
    if (counted) {
      std::copy_n(target, keys.count, room.get());
    } else {
      keys = read_(elements_ + chunk * chunk_, size_of_chunk(chunk), room.get());
    }
    order_by_bucket(keys, hash, context_.scratch<int32_t>(keys.count).get(), bounds, target);
  }

  void count_in_buckets(bool counted, int64_t left) {
    const Hash hash(power_of_two_above(left / kBucketSize, kMaxBuckets), 0);
    // Padded, so that tasks share no cache line.
    const int64_t pitch = hash.slots() + 32;
    const auto bounds = context_.scratch<int32_t>(chunks() * pitch);
    context_.parallel_for(chunks(), [&](int64_t chunk) {
      split_chunk(chunk, counted, hash, &bounds[chunk * pitch]);
    });
    const auto part = [&](int64_t bucket, int64_t chunk) {
      const int32_t* ends = &bounds[chunk * pitch + bucket];
      return std::span(left_in(chunk) + ends[0], left_in(chunk) + ends[1]);
    };
    // The better the winner so far, the more keys a bucket can drop unseen.
    std::mutex mutex;
    const auto share = [&](Winner<Key> winner) {
      const std::lock_guard lock(mutex);
      best_.consider(winner);
      return best_;
    };
    context_.parallel_for(hash.slots(), [&](int64_t bucket) {
      int64_t size = 0;
      for (int64_t chunk = 0; chunk < chunks(); ++chunk) size += std::ssize(part(bucket, chunk));
      const Winner<Key> best = share({});
      if (size < best.count) return;
      Counter<Key> counter(size, context_);
      Key* end = counter.room();
      for (int64_t chunk = 0; chunk < chunks(); ++chunk) {
        end = std::ranges::copy(part(bucket, chunk), end).out;
      }
      share(counter.improve(best, {counter.room(), size}));
    });
  }

  const Key* elements_;
  int64_t length_;
  Reader read_;
  Context& context_;
  int64_t chunk_;
  // The keys that are not counted yet, each chunk's at the chunk's own offset.
  Scratch<Key> left_;
  std::vector<int64_t> left_counts_;
  Winner<Key> best_;
};

}  // namespace
}  // namespace onnx_ops::mode
