#include <lazuli/codegen/passes/estimates.hpp>
#include <lazuli/codegen/passes/forward/substitution.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// These bound the time that planning takes. A formula that grows without being judged stays small
// enough for one loop's registers.
constexpr std::size_t most_readers = 8;
constexpr int most_judged_in_a_value = 4;
constexpr Index most_nodes_if_judged = 160;
constexpr Index most_nodes_unjudged = 2 * most_merged_arrays;

// It stops counting at the limit, because as a tree a graph can be exponentially larger.
Index size_as_tree(Expr x, Index limit = most_nodes_if_judged) {
  Index size = 1;
  for (const Expr child : x->children) {
    size += size <= limit ? size_as_tree(child, limit - size) : 0;
  }
  return size;
}

class Forwarder {
 public:
  Forwarder(Graph& graph, const Planning& planning, Judge judge)
      : graph_(graph), planning_(planning), judge_(judge), stores_(graph.stores) {
    std::map<RegionId, std::size_t> latest;  // the last store to all of each destination
    for (std::size_t k = 0; k < stores_.size(); ++k) {
      for (const Load& load : loads_in(stores_[k].value)) {
        if (!source_of(load)) {
          note_mixed_read(load, latest);
        }
      }
      note_reads_of(k);
      if (!stores_[k].into) {
        store_of_.emplace(stores_[k].assignment, k);
        const auto [last, is_first] =
            latest.try_emplace(aliases_.destination_of(stores_[k].assignment), k);
        if (!is_first) {
          uses_[std::exchange(last->second, k)].is_overwritten = true;
        }
      }
    }
  }

  void run() {
    for (std::size_t k = 0; k < stores_.size(); ++k) {
      consider(k);
    }
    std::vector<Store> left;
    for (std::size_t k = 0; k < stores_.size(); ++k) {
      if (!uses_[k].is_dropped) {
        left.push_back(stores_[k]);
      }
    }
    stores_ = std::move(left);
  }

 private:
  struct Uses {
    std::set<std::size_t> readers;   // the stores that load its array as it has left it
    bool is_read_otherwise = false;  // through another view, or after a part has changed
    bool is_overwritten = false;
    bool is_dropped = false;
    int judged = 0;  // how many other values its own has taken in because that paid
  };

  // New values for some readers of a store.
  using Changes = std::map<std::size_t, Expr>;
  enum class Fate : std::uint8_t { kept, dropped };

  // The store that has written all of these elements, and no others.
  [[nodiscard]] std::optional<std::size_t> source_of(const Load& load) const {
    const auto definition = aliases_.definition_of(load);
    const auto store = definition ? store_of_.find(*definition) : store_of_.end();
    return store != store_of_.end() ? std::optional(store->second) : std::nullopt;
  }

  [[nodiscard]] std::set<std::size_t> sources_of(Expr value) const {
    std::set<std::size_t> sources;
    for (const Load& load : loads_in(value)) {
      if (const auto source = source_of(load)) {
        sources.insert(*source);
      }
    }
    return sources;
  }

  void note_mixed_read(const Load& load, const std::map<RegionId, std::size_t>& latest) {
    for (const auto& [destination, how] : *aliases_[load.region].overlaps) {
      if (const auto source = latest.find(destination); source != latest.end()) {
        uses_[source->second].is_read_otherwise = true;
      }
    }
  }

  void note_reads_of(std::size_t reader) {
    for (const std::size_t source : sources_of(stores_[reader].value)) {
      uses_[source].readers.insert(reader);
    }
  }

  void forget_reads_of(std::size_t reader) {
    for (const std::size_t source : sources_of(stores_[reader].value)) {
      uses_[source].readers.erase(reader);
    }
  }

  // Its array has to hold exactly its value, so storing must not round or repeat it. A number is
  // left where the plan cache has seen it. A Scalar coefficient of 0 would drop the reader's NaN.
  [[nodiscard]] bool is_forwardable(const Store& store) const {
    const Expr value = store.value;
    return graph_.passes_value_on(store) && !is_half(value->type) &&
           value.shape() == graph_.job[store.assignment].destination->shape() &&
           !value.is(Operation::number) && !value.is(Operation::piece) &&
           term_of(value).scalars.empty();
  }

  // After a failure that ends the job, the host could see an array that was to be overwritten.
  [[nodiscard]] bool has_no_other_readers(std::size_t k) const {
    return !uses_[k].is_read_otherwise &&
           (stores_[k].lifetime == Lifetime::transient ||
            (uses_[k].is_overwritten && planning_.checks == Checks::deferred));
  }

  // A term that vanishes would take the checks of the value with it.
  [[nodiscard]] bool is_sound(std::size_t source, std::size_t reader, Expr changed) const {
    const auto is_current = [&](const Load& load) {
      return aliases_.is_current_at(stores_[reader].assignment, load);
    };
    return std::ranges::all_of(loads_in(stores_[source].value), is_current) &&
           size_as_tree(changed) <= most_nodes_if_judged &&
           rewritten_from_root(changed, without_zero_term) == changed;
  }

  void consider(std::size_t k) {
    const Store& source = stores_[k];
    const std::set<std::size_t> readers = uses_[k].readers;
    if (readers.empty() || !is_forwardable(source)) {
      return;
    }
    const bool is_large = source.value.shape().size() >= least_elements_to_recompute;
    if (has_no_other_readers(k) && readers.size() <= most_readers && try_to_drop(k, is_large)) {
      return;
    }
    if (!is_large || !is_compact(source.value)) {
      return;
    }
    for (const std::size_t reader : readers) {
      const Forwarded change = substitute(source, stores_[reader], aliases_);
      if (change.is_a_factor && is_sound(k, reader, change.result) &&
          pays(k, {{reader, change.result}}, Fate::kept)) {
        apply(k, {{reader, change.result}}, Fate::kept, 1);
      }
    }
  }

  bool try_to_drop(std::size_t k, bool is_large) {
    Changes changes;
    bool is_plain_gain = uses_[k].readers.size() == 1;
    for (const std::size_t reader : uses_[k].readers) {
      const Forwarded change = substitute(stores_[k], stores_[reader], aliases_);
      if (sources_of(change.result).contains(k) || !is_sound(k, reader, change.result)) {
        return false;
      }
      changes.emplace(reader, change.result);
      // One use is what the two statements would have been as one formula.
      is_plain_gain = is_plain_gain && change.uses == 1 && !change.is_a_factor &&
                      size_as_tree(change.result) <= most_nodes_unjudged;
    }
    if (!is_plain_gain && !(is_large && pays(k, changes, Fate::dropped))) {
      return false;
    }
    apply(k, changes, Fate::dropped, is_plain_gain ? 0 : 1);
    if (!is_plain_gain) {
      // In `T = A*B; U = T*C; y = U*x`, T gains only now that it meets x.
      for (const std::size_t earlier : sources_of(stores_[k].value)) {
        consider(earlier);
      }
    }
    return true;
  }

  [[nodiscard]] bool pays(std::size_t k, const Changes& changes, Fate fate) {
    const auto is_full = [&](const auto& change) {
      return uses_[change.first].judged + uses_[k].judged >= most_judged_in_a_value;
    };
    if (std::ranges::any_of(changes, is_full)) {
      return false;
    }
    std::vector before{stores_[k]};
    before.front().lifetime = fate == Fate::dropped ? Lifetime::transient : Lifetime::lasting;
    std::vector<Store> after = fate == Fate::dropped ? std::vector<Store>{} : before;
    for (const auto& [reader, value] : changes) {
      before.emplace_back(stores_[reader]).lifetime = Lifetime::lasting;
      after.emplace_back(before.back()).value = value;
    }
    const auto cost_of = [&](const std::vector<Store>& some) {
      const Graph part = graph_.with_only(some);
      return estimates_.of(part, {}, [&] { return judge_(part, planning_); });
    };
    const auto changed = cost_of(after);
    const auto written = changed ? cost_of(before) : std::nullopt;
    return changed && written &&
           (changed->is_faster_than(*written) ||
            changed->improves_on(*written, least_gain_by_distribution));
  }

  void apply(std::size_t k, const Changes& changes, Fate fate, int judged) {
    for (const auto& [reader, value] : changes) {
      forget_reads_of(reader);
      stores_[reader].value = value;
      note_reads_of(reader);
      uses_[reader].judged += uses_[k].judged + judged;
    }
    if (fate == Fate::dropped) {
      forget_reads_of(k);
      uses_[k].is_dropped = true;
    }
    graph_.note(Rewrite::Kind::forwarding,
                text("a ", stores_[k].value.shape(), " array is ",
                     fate == Fate::dropped ? "never stored" : "applied as its factors"));
  }

  Graph& graph_;
  const Planning& planning_;
  Judge judge_;
  Estimates estimates_;
  std::vector<Store>& stores_;
  const Aliases& aliases_ = *graph_.aliases;
  std::vector<Uses> uses_ = std::vector<Uses>(stores_.size());
  std::map<std::size_t, std::size_t> store_of_;  // each assignment that has no write mask
};

}  // namespace

Graph forward(Graph graph, const Planning& planning, Judge judge) {
  if (planning.order == Order::cheapest && graph.stores.size() > 1) {
    Forwarder(graph, planning, judge).run();
  }
  return graph;
}

}  // namespace lazuli::detail
