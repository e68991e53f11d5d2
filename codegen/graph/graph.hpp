// The form in which the planner sees a statement, or all those of a `fuse` or a `capture`.
#pragma once

#include <lazuli/codegen/front/plan.hpp>
#include <lazuli/codegen/graph/aliases.hpp>
#include <lazuli/codegen/graph/exchange.hpp>
#include <lazuli/codegen/graph/node.hpp>

#include <functional>
#include <map>
#include <memory>
#include <set>

namespace lazuli::detail {

struct Store {
  enum class Route : std::uint8_t { direct, through_a_temporary };

  std::size_t assignment;
  Expr value;
  std::optional<Wrapper> into = {};  // if the destination is one
  Lifetime lifetime = Lifetime::lasting;
  Route route = Route::direct;
  // `shard` adds stores that go there, and not to their assignment's array.
  std::optional<RegionId> temporary = {};
  std::optional<Section> lines = {};  // if it writes only those
};

// A copy shares the nodes, so trying a rewrite costs little.
struct Graph {
  Job job;
  std::shared_ptr<const Aliases> aliases = std::make_shared<const Aliases>(job);
  std::shared_ptr<NodePool> pool = std::make_shared<NodePool>();
  std::vector<Store> stores = {};  // in order
  std::vector<Rewrite> rewrites = {};
  std::set<Expr> shared = {};  // the stored values that are read more than once, after `group`
  std::vector<Exchange> exchanges = {};  // these two, after `shard`
  RankInfo ranks = {};

  // A rewrite is judged on the few stores that it changes, however many the job has.
  [[nodiscard]] Graph with_only(std::vector<Store> some) const {
    return {job, aliases, pool, std::move(some)};
  }

  void note(Rewrite::Kind kind, std::string detail);
  // Whether x loads elements that the store writes.
  [[nodiscard]] bool reads_destination(const Store& store, Expr x) const;
  // Whether later stores may take what is known of the value to hold for its array. Storing must
  // then neither round it nor leave a part of it out.
  [[nodiscard]] bool passes_value_on(const Store& store) const;
};

// Each node once, children first.
std::vector<Expr> nodes_of(std::span<const Expr> roots);
std::vector<Expr> nodes_of(const Graph& graph);

// The values of its stores.
std::vector<Expr> roots_of(const Graph& graph);

// Each load once.
std::set<Load> loads_in(Expr root);

// The same node, with map(child) for each child in turn.
template <class Map>
Expr map_children(Expr x, const Map& map) {
  std::vector<Expr> children;
  children.reserve(x->children.size());
  for (const Expr child : x->children) {
    children.push_back(map(child));
  }
  return x.with_children(std::move(children));
}

// Keeps a walk linear where nodes are shared, since as a tree the graph can be exponentially
// larger. A node's second visit still runs, because that is how a pass finds that it is shared.
class Visits {
 public:
  template <class Visit>
  Expr result_of(Expr x, const Visit& visit) {
    if (const auto known = results_.find(x); known != results_.end()) {
      return known->second;
    }
    const Expr result = visit();
    if (!seen_.insert(x).second) {
      results_.emplace(x, result);
    }
    return result;
  }

 private:
  std::set<Expr> seen_;
  std::map<Expr, Expr> results_;
};

// It takes a node without its flip, and gives another of the same value, or nothing.
using Rule = std::function<std::optional<Expr>(Expr)>;

// Applies the rule to a node for as long as it has an effect, and then to the children.
Expr rewritten_from_root(Expr root, const Rule& rule);

// Applies the rule to the children, and then once to the node.
Expr rewritten_from_leaves(Expr root, const Rule& rule);

// One line for each node, and then one for each store.
std::ostream& operator<<(std::ostream& out, const Graph& graph);

// Throws an Error that names the first node whose children do not fit it.
void verify(const Graph& graph);

// Finds the answer for a node once, which keeps a walk linear where nodes are shared.
template <class Answer, class Find>
Answer remembered(std::map<Expr, Answer>& known, Expr x, const Find& find) {
  const auto found = known.find(x);
  return found != known.end() ? found->second : known.emplace(x, find()).first->second;
}

}  // namespace lazuli::detail
