#include <lazuli/codegen/runtime/repetition.hpp>

#include <lazuli/codegen/cpu/routines.hpp>

#include <algorithm>
#include <bit>

namespace lazuli::detail {
namespace {

bool is_a_temporary(const ArrayRef& array) { return array.address.home == BufferKind::temporary; }

bool share_elements(const ArrayRef& a, const ArrayRef& b, const Bindings& bindings) {
  if (!is_a_temporary(a) || !is_a_temporary(b) || a.address.slot != b.address.slot) {
    return false;
  }
  const auto region_of = [&](const ArrayRef& array) {
    return Region::borrow_host(bindings.pointer(array), array.type, {}, col_major)
        .seen_as(array.strided, col_major);
  };
  const auto follows_strides = [](const ArrayRef& array) {
    return array.is_plain() && !array.is_gathered && array.jump == 0;
  };
  return !follows_strides(a) || !follows_strides(b) ||
         overlap_of(region_of(a), region_of(b)) != Overlap::none;
}

bool uses(const StepData& step, Slot temporary) {
  const auto is_it = [&](const ArrayRef& array) {
    return is_a_temporary(array) && array.address.slot == temporary;
  };
  return std::ranges::any_of(step.inputs, is_it) || std::ranges::any_of(step.outputs, is_it);
}

// The search for invariants takes time that grows with the square of the steps.
bool suits_repetition(std::span<const BoundPlan> plans) {
  constexpr std::size_t most_steps = 256;
  std::size_t steps = 0;
  return std::ranges::all_of(plans, [&](const BoundPlan& bound) {
    steps += bound.plan->steps.size();
    return steps <= most_steps && bound.plan->ranks.group == nullptr &&
           std::ranges::none_of(bound.plan->steps,
                                [](const StepData& step) { return step.stop.has_value(); });
  });
}

// A vendor's routine reads a sparse matrix without asking the bindings.
bool is_in_a_sparse_matrix(const Region& array, std::span<const BoundPlan> plans) {
  bool found = false;
  for (const BoundPlan& bound : plans) {
    for_each_argument<const SparseOperand*>(
        bound.bindings.job, [&](Slot /*slot*/, const SparseOperand* sparse) {
          found = found || overlap_of(sparse->matrix->arrays().values, array) != Overlap::none;
        });
  }
  return found;
}

}  // namespace

Repetition::Repetition(std::span<const BoundPlan> plans)
    : plans_(plans), device_(plans.front().plan->device) {
  if (suits_repetition(plans)) {
    find_invariants();
    find_swaps();
  }
}

bool Repetition::is_changed_by_the_job(const ArrayRef& array, std::size_t plan) const {
  const auto [home, slot, offset, sparse] = array.address;
  if (home != BufferKind::operand) {
    return home == BufferKind::destination || home == BufferKind::replays;
  }
  const auto* const operand = std::get_if<const Region*>(
      &plans_[plan].bindings.job[slot.assignment].formula.arguments[slot.index]);
  return operand == nullptr || std::ranges::any_of(plans_, [&](const BoundPlan& bound) {
           return std::ranges::any_of(bound.bindings.job, [&](const Assignment& assignment) {
             return overlap_of(**operand, *assignment.destination) != Overlap::none;
           });
         });
}

// Whether the first step would do other work, or the second see other values, if it ran ahead.
bool Repetition::conflicts(Place invariant, Place varying) const {
  const auto meet = [&](const std::vector<ArrayRef>& some, const std::vector<ArrayRef>& others) {
    return std::ranges::any_of(some, [&](const ArrayRef& a) {
      return std::ranges::any_of(others, [&](const ArrayRef& b) {
        return share_elements(a, b, plans_[invariant.first].bindings);
      });
    });
  };
  const StepData& step = step_at(invariant);
  const StepData& other = step_at(varying);
  return invariant.first == varying.first &&
         (meet(step.inputs, other.outputs) || meet(step.outputs, other.outputs) ||
          (varying < invariant && meet(step.outputs, other.inputs)));
}

void Repetition::find_invariants() {
  std::vector<Place> varying;
  Index allowed_bytes = 0;
  for (std::size_t plan = 0; plan < plans_.size(); ++plan) {
    const std::vector<StepData>& steps = plans_[plan].plan->steps;
    allowed_bytes = std::max(allowed_bytes, plans_[plan].plan->temporary_bytes);
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const auto changes = [&](const ArrayRef& input) {
        return is_changed_by_the_job(input, plan);
      };
      if (steps[k].can_fail() || !std::ranges::all_of(steps[k].outputs, is_a_temporary) ||
          std::ranges::any_of(steps[k].inputs, changes)) {
        varying.emplace_back(plan, k);
      } else {
        invariants_.emplace(plan, k);
      }
    }
  }
  while (!varying.empty()) {
    const Place other = varying.back();
    varying.pop_back();
    std::erase_if(invariants_, [&](Place place) {
      return conflicts(place, other) && (varying.push_back(place), true);
    });
  }
  for (const Place& place : invariants_) {
    for (const ArrayRef& output : step_at(place).outputs) {
      if (const Place temporary{place.first, output.address.slot.index};
          kept_.insert(temporary).second) {
        allowed_bytes -= bytes_of(temporary);
      }
    }
  }
  // A plan may have been cut into blocks to fit, so its temporaries at most double.
  if (allowed_bytes < 0) {
    invariants_.clear();
    kept_.clear();
  }
}

void Repetition::find_swaps() {
  std::set<const std::byte*> arrays;
  for (std::size_t plan = 0; plan < plans_.size(); ++plan) {
    const std::span steps(plans_[plan].plan->steps);
    for (std::size_t k = 0; k < steps.size(); ++k) {
      const auto* copy = std::get_if<Copy>(&steps[k].call);
      if (copy == nullptr || !is_a_temporary(copy->from) ||
          copy->to.address.home != BufferKind::destination) {
        continue;
      }
      const Slot source = copy->from.address.slot;
      const Place temporary{plan, source.index};
      const Region& array =
          *plans_[plan].bindings.job[copy->to.address.slot.assignment].destination;
      if (array.is_whole_buffer() && copy->size == bytes_for(array.shape(), array.type()) &&
          copy->size == bytes_of(temporary) && !kept_.contains(temporary) &&
          std::ranges::none_of(steps.subspan(k + 1),
                               [&](const StepData& later) { return uses(later, source); }) &&
          !is_in_a_sparse_matrix(array, plans_) && arrays.insert(array.lowest()).second) {
        swaps_.emplace(Place{plan, k},
                       Swap{temporary, {array.lowest(), static_cast<std::size_t>(copy->size)}});
      }
    }
  }
}

// A launch costs as much as moving 4 MB, and making a GPU's graphs as much as 1 GB.
bool Repetition::pays(Index times) const {
  const Index launch = device_.is_gpu() ? Index{4} << 20 : 0;
  const Index getting_ready = device_.is_gpu() && !pair_ ? Index{1} << 30 : 0;
  Index saved = 0;
  for (const Place& place : invariants_) {
    saved += launch + step_at(place).bytes();
  }
  for (const auto& [place, swap] : swaps_) {
    saved += launch + step_at(place).bytes();
  }
  return saved > 0 && times > getting_ready / saved;
}

// In the first turn a swapped result goes to memory of its own, and in the second to its array.
Bindings Repetition::bindings_in(std::size_t plan, int turn) {
  Bindings bindings = plans_[plan].bindings;
  std::vector<Index>& offsets = offsets_.emplace_back(plans_[plan].plan->temporary_offsets);
  const auto move = [&](Place temporary, std::byte* to) {
    if (temporary.first == plan) {
      offsets[temporary.second] =
          std::bit_cast<Index>(to) - std::bit_cast<Index>(bindings.temporaries);
    }
  };
  for (const auto& [temporary, memory] : own_memory_) {
    move(temporary, memory.data());
  }
  for (const auto& [copy, swap] : swaps_) {
    if (turn == 1) {
      move(swap.temporary, swap.array.data());
    }
  }
  bindings.temporary_offsets = offsets;
  return bindings;
}

void Repetition::add_step(Stretches& stretches, Place place, const Bindings& bindings) const {
  const ReadyPlan& plan = *plans_[place.first].plan;
  stretches.push_back({std::span(plan.steps).subspan(place.second, 1),
                       std::span(plan.on_gpu).subspan(device_.is_gpu() ? place.second : 0),
                       bindings});
}

void Repetition::add_turn(Stretches& stretches, int turn) {
  for (std::size_t plan = 0; plan < plans_.size(); ++plan) {
    Bindings bindings = bindings_in(plan, turn);
    for (Place place{plan, 0}; place.second < plans_[plan].plan->steps.size(); ++place.second) {
      bindings.relocations.clear();
      for (const auto& [copy, swap] : swaps_) {
        if ((copy < place) == (turn == 0)) {
          bindings.relocations.push_back({swap.array, own_memory_.at(swap.temporary).data()});
        }
      }
      if (!invariants_.contains(place) && !swaps_.contains(place)) {
        add_step(stretches, place, bindings);
      }
    }
  }
}

std::function<void(Index)> Repetition::launcher_of(Stretches stretches) const {
  if (device_.is_gpu() && !stretches.empty()) {
    return cuda_backend::make_graph(device_, stretches);
  }
  return [stretches = std::move(stretches)](Index times) {
    for (Index turn = 0; turn < times; ++turn) {
      for (const cuda_backend::Stretch& stretch : stretches) {
        cpu_backend::run(stretch.steps, stretch.bindings);
      }
    }
  };
}

void Repetition::get_ready() {
  for (const Place& temporary : kept_) {
    own_memory_.try_emplace(temporary, device_, bytes_of(temporary));
  }
  for (const auto& [copy, swap] : swaps_) {
    own_memory_.try_emplace(swap.temporary, device_, bytes_of(swap.temporary));
  }
  Stretches before;
  for (const Place& place : invariants_) {
    add_step(before, place, bindings_in(place.first, 0));
  }
  Stretches both;
  add_turn(both, 0);
  add_turn(both, 1);
  before_ = launcher_of(std::move(before));
  pair_ = launcher_of(std::move(both));
}

bool Repetition::run_pairs(Index pairs) {
  try {
    if (!pair_) {
      get_ready();
    }
  } catch (const OutOfMemory&) {
    before_ = nullptr;
    own_memory_.clear();
    invariants_.clear();
    swaps_.clear();
    return false;
  }
  for (auto& [temporary, memory] : own_memory_) {
    memory.claim(Access::writable);
  }
  before_(1);
  pair_(pairs);
  return true;
}

}  // namespace lazuli::detail
