// Joins a capture's steps on small matrices.
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/skeletons/small/buffers.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/runs.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

std::optional<SmallKernel::Work> as_small_product(const Call& call) {
  if (const auto* gemm = std::get_if<Gemm>(&call); gemm != nullptr && is_blas_type(gemm->type)) {
    return SmallProduct{gemm->alpha, gemm->a.array, gemm->b.array, gemm->beta, gemm->c.array};
  }
  const auto* syrk = std::get_if<Syrk>(&call);
  if (syrk == nullptr || syrk->update == Update::rank_2k || syrk->only) {
    return std::nullopt;
  }
  const Flip mirroring = syrk->symmetry == Symmetry::hermitian ? adjoining : transposing;
  return SmallProduct{syrk->alpha, syrk->a.array, syrk->b.array.flipped(mirroring),
                      syrk->beta,  syrk->c.array, syrk->symmetry};
}

// The calls that the kernel takes as they are.
struct AsItIs {
  template <class C>
  std::optional<SmallKernel::Work> operator()(const C& call) const {
    if constexpr (std::same_as<C, Factorise>) {
      return call.method <= Method::lu ? std::optional(call) : std::nullopt;
    } else if constexpr (std::same_as<C, TestPivots>) {
      return call.how != device::Factored::qr ? std::optional(call) : std::nullopt;
    } else if constexpr (std::constructible_from<SmallKernel::Work, C>) {
      return call;
    } else {
      return std::nullopt;
    }
  }
};

std::optional<SmallKernel::Work> small_work_of(const StepData& step) {
  const bool is_loop = std::holds_alternative<LoopKernel>(step.call);
  const auto is_small = [&](const ArrayRef& array) {
    const Shape shape = array.shape();
    return (array.is_plain() || array.is_counter()) && !array.is_gathered &&
           array.address.sparse == SparseArray{} && shape.count == 1 &&
           (is_loop ? shape.size() <= largest_small_order * largest_small_order
                    : std::max(shape.rows, shape.cols) <= largest_small_order);
  };
  if (!std::ranges::all_of(step.inputs, is_small) || !std::ranges::all_of(step.outputs, is_small)) {
    return std::nullopt;
  }
  if (const std::optional<LoopKernel> loop = loop_in_place_of(step)) {
    return loop->shape.size() <= largest_small_order * largest_small_order ? loop : std::nullopt;
  }
  const std::optional<SmallKernel::Work> product = as_small_product(step.call);
  return product ? product : std::visit(AsItIs{}, step.call);
}

class JointSmall {
 public:
  bool take(const StepData& step) {
    std::optional<SmallKernel::Work> work =
        call_.works.size() < most_small_steps ? small_work_of(step) : std::nullopt;
    const auto* loop = work ? std::get_if<LoopKernel>(&*work) : nullptr;
    const std::size_t more =
        loop != nullptr ? loop->body.program.size() + loop->finish.program.size() : 1;
    if (!work || instructions_ + more > most_small_instructions) {
      return false;
    }
    call_.works.push_back(std::move(*work));
    call_.total_flops += step.flops();
    instructions_ += more;
    return true;
  }

  std::vector<StepData> steps() && {
    if (call_.works.size() < 2) {
      return {};
    }
    place_buffers(call_);
    return {{{Routine::batch, "small matrices stay on chip from one statement to the next"},
             std::move(call_)}};
  }

 private:
  SmallKernel call_;
  std::size_t instructions_ = 0;
};

}  // namespace

// The kernel is compiled for its sizes, which pays only for work that is repeated.
void fuse_small(PlanData& plan) {
  if (plan.planning.timing == Timing::recorded) {
    join_runs(plan.steps, [] { return JointSmall(); });
  }
}

}  // namespace lazuli::detail
