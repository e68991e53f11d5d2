// What many replays in a row can leave out. A step whose operands never change runs only before
// the first. A result that is copied over its own operand stays where it was computed, and the next
// replay computes it back, so the replays run in pairs.
#pragma once

#include <lazuli/codegen/runtime/plan_cache.hpp>
#include <lazuli/core/buffer.hpp>

#include <deque>
#include <map>
#include <set>

namespace lazuli::detail {

struct BoundPlan {
  const ReadyPlan* plan;
  Bindings bindings;
};

class Repetition {
 public:
  // The plans and their memory have to outlive it.
  explicit Repetition(std::span<const BoundPlan> plans);

  // Whether so many replays save more time than it takes to get ready.
  [[nodiscard]] bool pays(Index times) const;
  // Runs twice that many replays. It returns false, having done nothing, if memory is short.
  bool run_pairs(Index pairs);

 private:
  // A step of a plan, or one of its temporaries.
  using Place = std::pair<std::size_t, std::size_t>;
  using Stretches = std::vector<cuda_backend::Stretch>;

  struct Swap {
    Place temporary;
    std::span<std::byte> array;
  };

  void find_invariants();
  void find_swaps();
  [[nodiscard]] bool is_changed_by_the_job(const ArrayRef& array, std::size_t plan) const;
  [[nodiscard]] bool conflicts(Place invariant, Place varying) const;
  [[nodiscard]] const StepData& step_at(Place place) const {
    return plans_[place.first].plan->steps[place.second];
  }
  [[nodiscard]] Index bytes_of(Place temporary) const {
    return plans_[temporary.first].plan->temporary_sizes[temporary.second];
  }

  void get_ready();
  void add_turn(Stretches& stretches, int turn);
  Bindings bindings_in(std::size_t plan, int turn);
  void add_step(Stretches& stretches, Place place, const Bindings& bindings) const;
  [[nodiscard]] std::function<void(Index)> launcher_of(Stretches stretches) const;

  std::span<const BoundPlan> plans_;
  Device device_;
  std::set<Place> invariants_;
  std::set<Place> kept_;         // the temporaries that those write
  std::map<Place, Swap> swaps_;  // by the copy that each saves

  std::map<Place, Buffer> own_memory_;  // of all those temporaries
  std::deque<std::vector<Index>> offsets_;
  std::function<void(Index)> before_;
  std::function<void(Index)> pair_;
};

}  // namespace lazuli::detail
