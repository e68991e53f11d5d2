#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/skeletons/loop/tuning.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <map>

namespace lazuli::detail {
namespace {

struct LiveRange {
  std::size_t first_step;
  std::size_t last_step;

  [[nodiscard]] bool meets(const LiveRange& other) const {
    return first_step <= other.last_step && other.first_step <= last_step;
  }
};

// The bytes that a temporary has been given.
struct Placed {
  Index start;
  Index end;
  LiveRange life;
};

std::map<std::size_t, LiveRange> live_ranges_in(const std::vector<StepData>& steps) {
  std::map<std::size_t, LiveRange> live;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    if (const auto workspace = steps[k].workspace()) {
      live.emplace(*workspace, LiveRange{k, k});
    }
    for (const std::vector<ArrayRef>* refs : {&steps[k].inputs, &steps[k].outputs}) {
      for (const ArrayRef& ref : *refs) {
        if (ref.address.home == BufferKind::temporary) {
          live.try_emplace(ref.address.slot.index, LiveRange{k, k}).first->second.last_step = k;
        }
      }
    }
  }
  return live;
}

void lay_out_temporaries(PlanData& plan) {
  constexpr Index vendor_alignment = 256;
  const std::vector<Index>& sizes = plan.temporary_sizes;
  const auto live = live_ranges_in(plan.steps);
  // The largest go first, so that small ones fill gaps instead of making them.
  std::vector<std::pair<std::size_t, LiveRange>> by_size(live.begin(), live.end());
  std::ranges::sort(by_size, {},
                    [&](const auto& entry) { return std::pair{-sizes[entry.first], entry.first}; });

  plan.temporary_offsets.resize(sizes.size());
  std::vector<Placed> by_offset;
  for (const auto& [temporary, life] : by_size) {
    Index offset = 0;
    for (const Placed& other : by_offset) {
      if (life.meets(other.life) && other.start < offset + sizes[temporary]) {
        offset =
            std::max(offset, device::divide_up(other.end, vendor_alignment) * vendor_alignment);
      }
    }
    by_offset.insert(std::ranges::upper_bound(by_offset, offset, {}, &Placed::start),
                     {offset, offset + sizes[temporary], life});
    plan.temporary_offsets[temporary] = offset;
    plan.temporary_bytes = std::max(plan.temporary_bytes, offset + sizes[temporary]);
  }
}

// No GPU holds a dense matrix of 2^34 elements, and a CPU would take minutes to visit it.
void note_visits_to_zeros(const LoopKernel& loop, PlanData& plan) {
  for (const ArrayRef& input : loop.body.inputs) {
    if (input.lookup && loop.shape.size() > Index{1} << 34) {
      throw ShapeError(text("[elementwise] a ", loop.shape,
                            " band or sparse matrix is past the limit of 2^34 elements for work ",
                            "that visits its zeros too, as this dense formula of it does"));
    }
    const Shape read = input.distinct_shape();
    if (accessor_for(input) == Accessor::sparse && read.rows > 1 && read.cols > 1) {
      plan.note(Rewrite::Kind::densifying,
                text("a ", read, " formula of a sparse matrix is dense, so its zeros are visited"));
    }
  }
}

}  // namespace

void finish(PlanData& plan) {
  const Machine& machine = plan.planning.machine;
  for (StepData& step : plan.steps) {
    // Only the vendor knows how much its routines need.
    if (const auto workspace = step.workspace();
        workspace && plan.temporary_sizes[*workspace] == 0 && machine.workspace_bytes != nullptr) {
      plan.temporary_sizes[*workspace] = machine.workspace_bytes(step.call, machine.device);
    }
    if (auto* loop = std::get_if<LoopKernel>(&step.call)) {
      note_visits_to_zeros(*loop, plan);
      order_loops(*loop);
    }
  }
  lay_out_temporaries(plan);
}

}  // namespace lazuli::detail
