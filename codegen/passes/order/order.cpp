#include <lazuli/codegen/passes/estimates.hpp>
#include <lazuli/codegen/passes/order/candidates.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

// A store's value, and the runs of the job that are kept.
struct Candidate {
  Expr value;
  Runs kept;
  int distributions = 0;
  std::optional<Estimate> estimate = {};  // most stores have no rival, and never need it
};

// What the searches of one job have in common.
struct Progress {
  const Planning& planning;
  Judge judge;
  Estimates estimates = {};
  Runs settled = {};  // an earlier store's search has decided whether to keep these
};

// Finds the best form of one store among its neighbours. It is greedy, and takes the best single
// change until none helps.
class Search {
 public:
  // `elsewhere` has the runs of the other stores in the neighbourhood.
  Search(Graph neighbourhood, std::size_t own, std::multiset<Expr> elsewhere, Progress& progress)
      : graph_(std::move(neighbourhood)),
        own_(own),
        elsewhere_(std::move(elsewhere)),
        progress_(progress) {}

  Candidate best_given(const Runs& kept) {
    Candidate best = with_sharing({graph_.stores[own_].value, kept});
    while (order_ == Order::cheapest) {
      std::optional<Candidate> next;
      for (const Expr value : distributions_of(best.value)) {
        consider(next, best, least_gain_by_distribution,
                 [&] { return with_sharing({value, kept, best.distributions + 1}); });
      }
      if (!next) {
        break;
      }
      best = std::move(*next);
    }
    return best;
  }

 private:
  std::optional<Estimate> estimate_of(Candidate& candidate) {
    if (!candidate.estimate) {
      graph_.stores[own_].value = candidate.value;
      candidate.estimate = progress_.estimates.of(graph_, candidate.kept, [&] {
        return progress_.judge(with_multiplications(graph_, candidate.kept, order_),
                               progress_.planning);
      });
    }
    return candidate.estimate;
  }

  Candidate with_sharing(Candidate best) {
    const std::multiset<Expr> own = runs_in(best.value, order_);
    Runs repeated;
    std::ranges::copy_if(own, std::inserter(repeated, repeated.end()), [&](Expr run) {
      return own.count(run) + elsewhere_.count(run) > 1 &&
             (best.distributions > 0 || !progress_.settled.contains(run));
    });
    for (;;) {
      std::optional<Candidate> next;
      for (const Expr run : repeated) {
        Candidate more{best.value, best.kept, best.distributions};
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

  // Makes it the next if it is the best change so far.
  template <class Make>
  void consider(std::optional<Candidate>& next, Candidate& best, double by_factor,
                const Make& make) {
    constexpr int most_attempts = 500;
    if (++attempts_ > most_attempts) {
      return;
    }
    Candidate tried = make();
    const std::optional<Estimate> estimate = estimate_of(tried);
    const std::optional<Estimate> to_beat = estimate_of(best);
    if (estimate && (!to_beat || estimate->improves_on(*to_beat, by_factor)) &&
        (!next || estimate->flops < next->estimate.value().flops)) {
      next = std::move(tried);
    }
  }

  Graph graph_;
  std::size_t own_;
  std::multiset<Expr> elsewhere_;
  Progress& progress_;
  Order order_ = progress_.planning.order;
  int attempts_ = 0;
};

// Which stores have which runs.
class RunIndex {
 public:
  void set(std::size_t store, std::multiset<Expr> runs) {
    for (const Expr run : runs) {
      stores_[run].insert(store);
    }
    runs_[store] = std::move(runs);
  }

  [[nodiscard]] const std::multiset<Expr>& runs_of(std::size_t store) const {
    return runs_.at(store);
  }

  // The store, and the few nearest ones that have any of these runs. So the time that a search
  // takes does not grow with the job.
  [[nodiscard]] std::vector<std::size_t> around(std::size_t store,
                                                const std::multiset<Expr>& runs) const {
    constexpr std::size_t most = 4;
    std::set<std::pair<std::size_t, std::size_t>> by_distance{{0, store}};
    for (const Expr run : runs) {
      if (const auto found = stores_.find(run); found != stores_.end()) {
        const std::set<std::size_t>& all = found->second;
        if (const auto next = all.upper_bound(store); next != all.end()) {
          by_distance.emplace(*next - store, *next);
        }
        if (const auto own = all.lower_bound(store); own != all.begin()) {
          by_distance.emplace(store - *std::prev(own), *std::prev(own));
        }
      }
    }
    std::vector<std::size_t> nearest;
    for (const auto& [distance, other] : by_distance) {
      if (nearest.size() < most) {
        nearest.push_back(other);
      }
    }
    std::ranges::sort(nearest);
    return nearest;
  }

 private:
  std::map<std::size_t, std::multiset<Expr>> runs_;
  std::map<Expr, std::set<std::size_t>> stores_;  // also those that had the run in an earlier form
};

// The runs that it would have with any one sum multiplied out.
std::multiset<Expr> runs_if_distributed(Expr value, Order order) {
  std::multiset<Expr> runs;
  for (const Expr other :
       order == Order::cheapest ? distributions_of(value) : std::vector<Expr>{}) {
    runs.merge(runs_in(other, order));
  }
  return runs;
}

}  // namespace

Graph order(Graph graph, const Planning& planning, Judge judge) {
  RunIndex index;
  for (std::size_t k = 0; k < graph.stores.size(); ++k) {
    index.set(k, runs_in(graph.stores[k].value, planning.order));
  }
  Runs kept;
  Progress progress{planning, judge};
  int distributions = 0;
  for (std::size_t k = 0; k < graph.stores.size(); ++k) {
    Expr& value = graph.stores[k].value;
    std::multiset<Expr> runs = index.runs_of(k);
    runs.merge(runs_if_distributed(value, planning.order));
    const std::vector<std::size_t> near = index.around(k, runs);
    Graph neighbourhood = graph.with_only({});
    std::multiset<Expr> elsewhere;
    for (const std::size_t other : near) {
      neighbourhood.stores.push_back(graph.stores[other]);
      if (other != k) {
        elsewhere.insert(index.runs_of(other).begin(), index.runs_of(other).end());
      }
    }
    runs.insert(elsewhere.begin(), elsewhere.end());
    Runs kept_here;
    std::ranges::copy_if(runs, std::inserter(kept_here, kept_here.end()),
                         [&](Expr run) { return kept.contains(run); });
    const auto own = static_cast<std::size_t>(std::ranges::find(near, k) - near.begin());
    Candidate best =
        Search(neighbourhood, own, std::move(elsewhere), progress).best_given(kept_here);
    value = best.value;
    kept.merge(best.kept);
    distributions += best.distributions;
    index.set(k, runs_in(value, planning.order));
    progress.settled.insert(index.runs_of(k).begin(), index.runs_of(k).end());
  }
  graph = with_multiplications(graph, kept, planning.order);
  if (distributions > 0) {
    graph.note(Rewrite::Kind::distribution, distributions == 1
                                                ? "a product with a sum is multiplied out"
                                                : "products with sums are multiplied out");
  }
  return graph;
}

}  // namespace lazuli::detail
