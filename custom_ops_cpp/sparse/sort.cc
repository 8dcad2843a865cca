// A sample of the keys splits their range into buckets that fit the cache. Each unsorted part is
// ordered by bucket; then each bucket collects its pieces and is sorted digit by digit. The sample
// decides only how evenly threads share the work: time is linear whatever the keys are.
#include "sparse/sort.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace onnx_ops::sparse {
namespace {

constexpr int64_t kMostParts = 64;
constexpr int64_t kLeastPartSize = 2048;
constexpr int64_t kMostBuckets = 1024;
constexpr int64_t kBucketSize = 3072;
constexpr int64_t kSamplesPerBucket = 32;
constexpr int kMostDigitBits = 11;

__extension__ using WideItem = unsigned __int128;

int bits_for(uint64_t largest) { return static_cast<int>(std::bit_width(largest)); }

// Maps keys to buckets, in order, through a table of equal bins.
class Splitter {
 public:
  Splitter(const Pairs& pairs, int64_t total, int key_bits) : lowest_{0} {
    const int64_t wanted = std::min(ceil_div(total, kBucketSize), kMostBuckets);
    if (wanted > 1) split(sample(pairs, total / (wanted * kSamplesPerBucket)), wanted);
    lowest_.push_back(uint64_t{1} << key_bits);
  }

  int64_t buckets() const { return std::ssize(lowest_) - 1; }

  // No key of this bucket is below this, and all keys of the earlier ones are.
  uint64_t lowest(int64_t bucket) const { return lowest_[bucket]; }

  auto bucket_function() const {
    return [table = bucket_of_bin_.data(), last = uint64_t{bucket_of_bin_.size() - 1},
            origin = origin_, shift = shift_](uint64_t key) {
      return table[std::min((std::max(key, origin) - origin) >> shift, last)];
    };
  }

 private:
  static std::vector<uint64_t> sample(const Pairs& pairs, int64_t step) {
    std::vector<uint64_t> keys;
    for (const Part& part : pairs.parts) {
      for (int64_t i = part.begin; i < part.end; i += step) keys.push_back(pairs.keys[i]);
    }
    return keys;
  }

  void split(const std::vector<uint64_t>& keys, int64_t wanted) {
    const auto [low, high] = std::ranges::minmax(keys);
    origin_ = low;
    shift_ = std::max(bits_for(high - low) - std::min(bits_for(wanted) + 6, 15), 0);
    bucket_of_bin_.assign(((high - low) >> shift_) + 1, 0);
    std::vector<int32_t> counts(bucket_of_bin_.size());
    for (uint64_t key : keys) ++counts[(key - low) >> shift_];
    const int64_t share = ceil_div(std::ssize(keys), wanted);
    int64_t held = 0;
    for (size_t bin = 0; bin < counts.size(); held += counts[bin++]) {
      if (held >= share) {
        lowest_.push_back(low + (uint64_t{bin} << shift_));
        held = 0;
      }
      bucket_of_bin_[bin] = static_cast<uint16_t>(lowest_.size() - 1);
    }
  }

  uint64_t origin_ = 0;
  int shift_ = 0;
  std::vector<uint16_t> bucket_of_bin_ = {0};
  std::vector<uint64_t> lowest_;
};

// Sorts items by `bits` bits from `shift` up, and returns whichever buffer holds the result.
template <class Item>
Item* radix_sort(Item* items, Item* spare, uint32_t count, int shift, int bits) {
  // A digit has fewer values than there are items, or its counters would cost more than they do.
  const int passes =
      static_cast<int>(ceil_div(bits, std::clamp(bits_for(count), 4, kMostDigitBits)));
  if (passes == 0) return items;
  const int digit_bits = static_cast<int>(ceil_div(bits, passes));
  const uint32_t digits = 1u << digit_bits, mask = digits - 1;
  uint32_t counts[1 << kMostDigitBits], places[1 << kMostDigitBits];
  std::fill_n(counts, digits, 0);
  for (uint32_t i = 0; i < count; ++i) ++counts[items[i] >> shift & mask];
  for (int pass = 1; pass <= passes; ++pass, shift += digit_bits) {
    std::exclusive_scan(counts, counts + digits, places, 0u);
    if (pass == passes) {
      for (uint32_t i = 0; i < count; ++i) spare[places[items[i] >> shift & mask]++] = items[i];
    } else {
      std::fill_n(counts, digits, 0);
      for (uint32_t i = 0; i < count; ++i) {
        const Item item = items[i], rest = item >> shift;
        spare[places[rest & mask]++] = item;
        ++counts[rest >> digit_bits & mask];
      }
    }
    std::swap(items, spare);
  }
  return items;
}

// An item is a key with its row in the low bits.
template <class Item>
class Sorter {
 public:
  Sorter(Context& context, Pairs& pairs, int64_t total, int key_bits, int row_bits)
      : context_(context),
        pairs_(pairs),
        row_bits_(row_bits),
        splitter_(pairs, total, key_bits),
        items_(context.scratch<Item>(total)),
        edges_(pairs.parts.size() * (splitter_.buckets() + 1)) {}

  void sort() {
    const int64_t parts = std::ssize(pairs_.parts);
    for (int64_t i = 1; i < parts; ++i) edges(i)[0] = edges(i - 1)[0] + pairs_.parts[i - 1].size();
    context_.parallel_for(parts, [&](int64_t i) { order_by_bucket(pairs_.parts[i], edges(i)); });

    std::vector<Part> sorted(splitter_.buckets());
    int64_t end = 0;
    for (int64_t bucket = 0; bucket < splitter_.buckets(); ++bucket) {
      sorted[bucket].begin = end;
      for (int64_t i = 0; i < parts; ++i) end += edges(i)[bucket + 1] - edges(i)[bucket];
      sorted[bucket].end = end;
    }
    context_.parallel_for(splitter_.buckets(), [&](int64_t b) { sort_bucket(b, sorted[b]); });
    pairs_.set_sorted_parts(std::move(sorted));
  }

 private:
  // Where each bucket's piece of an unsorted part starts among the items, and where the last ends.
  int64_t* edges(int64_t part) { return &edges_[part * (splitter_.buckets() + 1)]; }

  void order_by_bucket(Part part, int64_t* edges) {
    const auto bucket_of = splitter_.bucket_function();
    const uint64_t* keys = pairs_.keys.get();
    const int32_t* rows = pairs_.rows.get();
    const int row_bits = row_bits_;
    uint32_t places[kMostBuckets + 1];
    std::fill_n(places, splitter_.buckets(), 0);
    for (int64_t i = part.begin; i < part.end; ++i) ++places[bucket_of(keys[i])];
    for (int64_t bucket = 0; bucket < splitter_.buckets(); ++bucket) {
      edges[bucket + 1] = edges[bucket] + places[bucket];
      places[bucket] = static_cast<uint32_t>(edges[bucket] - edges[0]);
    }
    Item* items = items_.get() + edges[0];
    for (int64_t i = part.begin; i < part.end; ++i) {
      items[places[bucket_of(keys[i])]++] =
          Item{keys[i]} << row_bits | static_cast<uint32_t>(rows[i]);
    }
  }

  void sort_bucket(int64_t bucket, Part& part) {
    const int64_t count = part.size();
    const int row_bits = row_bits_;
    const uint64_t lowest = splitter_.lowest(bucket);
    const auto buffer = context_.scratch<Item>(2 * count);
    Item* next = buffer.get();
    for (int64_t i = 0; i < std::ssize(pairs_.parts); ++i) {
      next = std::transform(items_.get() + edges(i)[bucket], items_.get() + edges(i)[bucket + 1],
                            next, [=](Item item) { return item - (Item{lowest} << row_bits); });
    }
    const Item* sorted = radix_sort(buffer.get(), next, static_cast<uint32_t>(count), row_bits,
                                    bits_for(splitter_.lowest(bucket + 1) - 1 - lowest));

    uint64_t* keys = pairs_.keys.get() + part.begin;
    int32_t* rows = pairs_.rows.get() + part.begin;
    for (int64_t i = 0; i < count; ++i) {
      keys[i] = static_cast<uint64_t>(sorted[i] >> row_bits) + lowest;
      rows[i] = static_cast<int32_t>(sorted[i] & ((1u << row_bits) - 1));
    }
    // Keys ascend, so the sign of a difference tells whether two are distinct.
    uint64_t groups = count > 0;
    for (int64_t i = 1; i < count; ++i) groups += (keys[i - 1] - keys[i]) >> 63;
    part.groups = static_cast<int64_t>(groups);
  }

  Context& context_;
  Pairs& pairs_;
  const int row_bits_;
  const Splitter splitter_;
  const Scratch<Item> items_;
  std::vector<int64_t> edges_;
};

}  // namespace

void Pairs::set_sorted_parts(std::vector<Part> sorted) {
  parts = std::move(sorted);
  std::erase_if(parts, [](const Part& part) { return part.size() == 0; });
  int64_t before = 0;
  for (Part& part : parts) part.first_group = std::exchange(before, before + part.groups);
}

int64_t items_per_part(int64_t count, int64_t pairs_each) {
  return std::max(ceil_div(count, kMostParts), ceil_div(kLeastPartSize, pairs_each));
}

void sort_pairs(Context& context, Pairs& pairs, int key_bits, int64_t row_count) {
  int64_t total = 0;
  for (const Part& part : pairs.parts) total += part.size();
  const int row_bits = bits_for(row_count);
  if (total == 0) {
    pairs.parts.clear();
  } else if (key_bits + row_bits <= 64) {
    Sorter<uint64_t>(context, pairs, total, key_bits, row_bits).sort();
  } else {
    Sorter<WideItem>(context, pairs, total, key_bits, row_bits).sort();
  }
}

std::span<uint64_t> distinct_keys(Pairs& pairs, const Part& part) {
  uint64_t* keys = pairs.keys.get() + part.begin;
  uint64_t previous = keys[0];
  // Unlike std::unique, this has no branch to mispredict.
  for (int64_t i = 1, last = 0, count = part.size(); i < count; ++i) {
    last += keys[i] != previous;
    keys[last] = previous = keys[i];
  }
  return {keys, static_cast<size_t>(part.groups)};
}

}  // namespace onnx_ops::sparse
