#include <lazuli/codegen/passes/passes.hpp>

#include <ranges>

namespace lazuli::detail {
namespace {

// The arrays that the steps after some point use. One that a step writes counts too, because the
// step may write only a part of it.
class Liveness {
 public:
  void add(const StepData& step) {
    for (const std::vector<ArrayRef>* refs : {&step.inputs, &step.outputs}) {
      for (const ArrayRef& ref : *refs) {
        if (ref.address.home == BufferKind::temporary) {
          temporaries_.insert(ref.address.slot.index);
        }
        if (ref.overlaps && seen_.insert(ref.overlaps).second) {
          for (const auto& [destination, how] : *ref.overlaps) {
            destinations_.insert(destination);
          }
        }
      }
    }
  }

  [[nodiscard]] bool needs(const ArrayRef& output) const {
    if (output.address.home == BufferKind::temporary) {
      return temporaries_.contains(output.address.slot.index);
    }
    return output.lifetime == Lifetime::lasting || destinations_.contains(output.region);
  }

  // A check is there for the failure that it logs, the host may wait for a step, and other ranks
  // wait for a collective.
  [[nodiscard]] bool needs(const StepData& step) const {
    return step.can_fail() || step.stop || step.is_collective() ||
           std::ranges::any_of(step.outputs, [&](const ArrayRef& output) { return needs(output); });
  }

 private:
  std::set<std::size_t> temporaries_;
  std::set<RegionId> destinations_;
  std::set<std::shared_ptr<const Overlaps>> seen_;
};

// A joint kernel hands its results on within the chip, so it may have been their only reader.
void drop_dead_outputs(StepData& step, const Liveness& later) {
  const auto drop_from = [&](Stage& stage, std::size_t fewest) {
    for (auto k = std::ssize(stage.outputs); k-- > 0 && stage.outputs.size() > fewest;) {
      if (!later.needs(stage.outputs[k])) {
        stage.outputs.erase(stage.outputs.begin() + k);
        stage.results.erase(stage.results.begin() + k);
      }
    }
  };
  if (step.stop) {
    return;
  }
  if (auto* loop = std::get_if<LoopKernel>(&step.call)) {
    drop_from(loop->body, 0);
    drop_from(loop->finish, 1);  // a reduction has to end in a store
    step.outputs = loop->accesses().outputs;
  } else if (auto* sparse = std::get_if<SparseLoop>(&step.call)) {
    drop_from(sparse->after.body, 0);
    drop_from(sparse->after.finish, 1);
    step.outputs = sparse->accesses().outputs;
  } else if (auto* lines = std::get_if<LineKernel>(&step.call)) {
    drop_from(lines->body, 0);
    step.outputs = lines->accesses().outputs;
  } else if (auto* small = std::get_if<SmallKernel>(&step.call)) {
    std::erase_if(small->stored_at_the_end,
                  [&](const ArrayRef& output) { return !later.needs(output); });
    step.outputs = small->accesses().outputs;
  }
}

}  // namespace

void prune(Steps& plan) {
  Liveness later;
  std::vector<StepData> kept;
  for (StepData& step : std::views::reverse(plan.steps)) {
    if (later.needs(step)) {
      drop_dead_outputs(step, later);
      later.add(kept.emplace_back(std::move(step)));
    }
  }
  plan.steps.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

}  // namespace lazuli::detail
