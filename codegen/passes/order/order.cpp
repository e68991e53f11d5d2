#include <lazuli/codegen/passes/order/candidates.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail {
namespace {

// It is greedy, and takes the best single change until none helps.
class Search {
 public:
  Search(const Planning& planning, Judge judge) : planning_(planning), judge_(judge) {}

  Graph best_of(Graph graph) {
    Candidate best = with_sharing({std::move(graph)});
    int distributions = 0;
    for (; planning_.order == Order::cheapest; ++distributions) {
      std::optional<Candidate> next;
      for (std::size_t k = 0; k < best.graph.stores.size(); ++k) {
        for (const Expr value : distributions_of(best.graph.stores[k].value)) {
          Candidate changed{best.graph};
          changed.graph.stores[k].value = value;
          consider(next, best, least_gain_by_distribution, [&] { return with_sharing(changed); });
        }
      }
      if (!next) {
        break;
      }
      best = std::move(*next);
    }
    Graph ordered = with_multiplications(best.graph, best.kept, planning_.order);
    if (distributions > 0) {
      ordered.note(Rewrite::Kind::distribution, distributions == 1
                                                    ? "a product with a sum is multiplied out"
                                                    : "products with sums are multiplied out");
    }
    return ordered;
  }

 private:
  struct Candidate {
    Graph graph;
    Runs kept = {};
    std::optional<Estimate> estimate = {};  // most jobs have no rival, and never need it
  };

  const Estimate& estimate_of(Candidate& candidate) const {
    if (!candidate.estimate) {
      candidate.estimate =
          judge_(with_multiplications(candidate.graph, candidate.kept, planning_.order), planning_);
    }
    return *candidate.estimate;
  }

  Candidate with_sharing(Candidate best) {
    for (const Runs repeated = repeated_runs(best.graph, planning_.order);;) {
      std::optional<Candidate> next;
      for (const Expr run : repeated) {
        Candidate more{best.graph, best.kept};
        if (more.kept.insert(run).second) {
          consider(next, best, 1, [&] { return more; });
        }
      }
      if (!next) {
        return best;
      }
      best = std::move(*next);
    }
  }

  // Makes it the next if it is the best change so far. One that is past a limit is no candidate.
  template <class Make>
  void consider(std::optional<Candidate>& next, Candidate& best, double by_factor,
                const Make& make) {
    constexpr int most_attempts = 500;
    if (++attempts_ > most_attempts) {
      return;
    }
    const Estimate& to_beat = estimate_of(best);
    try {
      Candidate tried = make();
      const Estimate& estimate = estimate_of(tried);
      if (estimate.improves_on(to_beat, by_factor) &&
          (!next || estimate.flops < estimate_of(*next).flops)) {
        next = std::move(tried);
      }
    } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch)
    } catch (const ShapeError&) {   // NOLINT(bugprone-empty-catch)
    }
  }

  const Planning& planning_;
  Judge judge_;
  int attempts_ = 0;
};

}  // namespace

Graph order(Graph graph, const Planning& planning, Judge judge) {
  return Search(planning, judge).best_of(std::move(graph));
}

}  // namespace lazuli::detail
