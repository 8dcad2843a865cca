// SparseAdd on the CPU: sort the sites of both tensors together, and sum each run of one site.
#include "sparse/sorted_sites.h"
#include "sparse_add/sum.h"

namespace onnx_ops::sparse {
namespace {

class SparseAdd final : public Kernel {
 public:
  explicit SparseAdd(const Node&) {}

  void run(Context& context) const override {
    const Tensor a = context.input(1), b = context.input(3);
    const AddPlan plan = plan_add(context.input(0), a, context.input(2), b, context.input(4));
    Pairs sites = sort_sites(context, {plan.a, plan.b}, plan.grid, plan.layout).pairs;
    void* indices = context.output(0, {sites.groups(), 4});
    auto* values = static_cast<float*>(context.output(1, {sites.groups(), plan.channels}));
    context.parallel_for(std::ssize(sites.parts), [&](int64_t i) {
      const Part& part = sites.parts[i];
      dispatch(context.isa(), [&]<Isa isa>() {
        sum_by_key<isa>(plan, a.as<float>(), b.as<float>(), &sites.keys[part.begin],
                        &sites.rows[part.begin], part.size(),
                        values + part.first_group * plan.channels);
      });
      write_indices(context.isa(), sites, part, plan.layout, plan.a.type, indices);
    });
  }
};

const Registration<SparseAdd> registration(add_signature());

}  // namespace
}  // namespace onnx_ops::sparse
