#include <cstring>

#include "pixel_shuffle/gather.h"
#include "pixel_shuffle/transpose.h"

namespace onnx_ops::pixel_shuffle {
namespace {

constexpr int64_t kTaskBytes = 256 << 10;

template <int64_t kElement>
void move_elements(const Weave& w, const Part& part) {
  const int64_t woven_step = w.streams * kElement, count = w.run / kElement;
  const int64_t from_step = w.weaves ? kElement : woven_step;
  const int64_t to_step = w.weaves ? woven_step : kElement;
  for (int64_t block = 0; block < part.blocks; ++block) {
    for (int64_t line = part.first_line; line < part.end_line; ++line) {
      for (int64_t group = 0; group < w.groups; ++group) {
        const int64_t start = block * w.block();
        int64_t woven = start + line * w.woven_line() + group * w.run * w.streams;
        int64_t band = start + line * w.band_line() + w.group_offset(group);
        for (int64_t stream = 0; stream < w.streams; stream += w.streams_per_band) {
          for (int64_t apart = band; apart < band + w.band_line(); apart += w.run) {
            const std::byte* from = part.input + (w.weaves ? apart : woven);
            std::byte* to = part.output + (w.weaves ? woven : apart);
            for (int64_t i = 0; i < count; ++i) {
              std::memcpy(to + i * to_step, from + i * from_step, kElement);
            }
            woven += kElement;
          }
          band += w.band();
        }
      }
    }
  }
}

class Job {
 public:
  Job(Context& context, const Plan& plan, const void* input, void* output)
      : context_(context),
        weave_(plan),
        input_(static_cast<const std::byte*>(input)),
        output_(static_cast<std::byte*>(output)) {}

  void run() const {
    if (weave_.streams == 1) return copy();
    if (!(weave_.run >= 16 ? transpose() : gather())) one_by_one();
  }

 private:
  void copy() const {
    context_.parallel_ranges(weave_.blocks * weave_.block(), kTaskBytes,
                             [&](int64_t begin, int64_t end) {
                               std::memcpy(output_ + begin, input_ + begin, end - begin);
                             });
  }

  bool transpose() const {
    const Transpose transpose(weave_);
    const auto kernel =
        dispatch(context_.isa(), [&]<Isa isa>() { return transpose_kernel<isa>(transpose); });
    if (!kernel) return false;
    split(weave_.blocks, weave_.lines, weave_.block(), 1,
          [&](const Part& part) { kernel(transpose, part); });
    return true;
  }

  bool gather() const {
    const auto kernel =
        dispatch(context_.isa(), [&]<Isa isa>() { return gather_kernel<isa>(weave_.element); });
    const auto gather = kernel.run ? plan_gather(weave_, kernel) : std::nullopt;
    if (!gather) return false;
    split(gather->blocks, gather->lines, gather->block_bytes, gather->tile_lines,
          [&](const Part& part) { kernel.run(*gather, part); });
    return true;
  }

  void one_by_one() const {
    const auto kernel = weave_.element == 1   ? move_elements<1>
                        : weave_.element == 2 ? move_elements<2>
                        : weave_.element == 4 ? move_elements<4>
                                              : move_elements<8>;
    split(weave_.blocks, weave_.lines, weave_.block(), 1,
          [&](const Part& part) { kernel(weave_, part); });
  }

  // Runs the work on parts of about kTaskBytes: several blocks, or a share of one block's lines.
  template <class Work>
  void split(int64_t blocks, int64_t lines, int64_t block_bytes, int64_t fewest_lines,
             const Work& work) const {
    const int64_t shares = std::min(ceil_div(block_bytes, kTaskBytes), lines / fewest_lines);
    const int64_t together = std::max<int64_t>(kTaskBytes / block_bytes, 1);
    const auto start_of = [&](int64_t share) {
      return share * (lines / shares) + std::min(share, lines % shares);
    };
    context_.parallel_for(ceil_div(blocks, together) * shares, [&](int64_t task) {
      const int64_t block = task / shares * together, share = task % shares;
      work(Part{input_ + block * block_bytes, output_ + block * block_bytes,
                std::min(together, blocks - block), start_of(share), start_of(share + 1)});
    });
  }

  Context& context_;
  Weave weave_;
  const std::byte* input_;
  std::byte* output_;
};

template <Direction kDirection>
class CpuKernel final : public Kernel {
 public:
  explicit CpuKernel(const Node& node) : attributes_(node, kDirection) {}

  void run(Context& context) const override {
    const Tensor x = context.input(0);
    const Plan plan(attributes_, x);
    void* y = context.output(0, plan.output_shape);
    if (plan.geometry.size() > 0) Job(context, plan, x.data, y).run();
  }

 private:
  Attributes attributes_;
};

const Registration<CpuKernel<Direction::kShuffle>> kShuffle(signature(Direction::kShuffle));
const Registration<CpuKernel<Direction::kUnshuffle>> kUnshuffle(signature(Direction::kUnshuffle));

}  // namespace
}  // namespace onnx_ops::pixel_shuffle
