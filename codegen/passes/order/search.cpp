#include <lazuli/codegen/passes/order/search.hpp>

#include <lazuli/codegen/passes/lowering/draft.hpp>
#include <lazuli/codegen/passes/order/distribution.hpp>
#include <lazuli/codegen/passes/order/repeats.hpp>
#include <lazuli/codegen/passes/simplify/range.hpp>
#include <lazuli/codegen/passes/simplify/tree_rewrites.hpp>
#include <lazuli/codegen/target/costs.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail {
namespace {

struct Candidate {
  PlanData plan;
  double flops = 0;
  double micros = 0;

  explicit Candidate(PlanData drafted) : plan(std::move(drafted)) {
    for (const StepData& step : plan.steps) {
      flops += static_cast<double>(step.flops());
      micros +=
          Cost{1, double(step.bytes()), double(step.flops())}.micros_on(plan.planning.machine);
    }
  }

  // Fewer operations do not count if they take more launches or more traffic than they save.
  [[nodiscard]] bool improves_on(const Candidate& other, double by_factor) const {
    constexpr double noise = 1;
    return flops * by_factor < other.flops && micros <= other.micros + noise;
  }
};

// Greedy: it takes the best single change until none helps.
class Search {
 public:
  explicit Search(Planning planning) : planning_(planning) {}

  Candidate with_distributions(std::vector<Statement> statements) {
    // This one changes rounding, so it has to earn more than a rounding's worth.
    constexpr double worthwhile = 1.02;
    Candidate best = with_sharing(statements);
    for (int applied = 1; planning_.order == Order::cheapest; ++applied) {
      std::optional<std::pair<std::vector<Statement>, Candidate>> next;
      for (std::size_t k = 0; k < statements.size(); ++k) {
        for (Statement& rewritten : distributions_of(statements[k])) {
          std::vector<Statement> variant = statements;
          variant[k] = std::move(rewritten);
          auto tried = attempt([&] { return with_sharing(variant); });
          if (tried && tried->improves_on(best, worthwhile) &&
              (!next || tried->flops < next->second.flops)) {
            next.emplace(std::move(variant), std::move(*tried));
          }
        }
      }
      if (!next) {
        break;
      }
      std::tie(statements, best) = std::move(*next);
      best.plan.note(Rewrite::Kind::distribution, applied == 1
                                                      ? "a product with a sum is multiplied out"
                                                      : "products with sums are multiplied out");
    }
    return best;
  }

 private:
  Candidate with_sharing(std::span<const Statement> statements) {
    Numbering numbering(planning_.order);
    auto [kept, products] = repeats_in(statements, numbering);
    Candidate best(draft_plan(statements, numbering, kept, planning_));
    for (;;) {
      std::optional<std::pair<Key, Candidate>> next;
      for (const Key product : products) {
        std::set<Key> more = kept;
        more.insert(product);
        auto tried =
            attempt([&] { return Candidate(draft_plan(statements, numbering, more, planning_)); });
        if (tried && tried->improves_on(best, 1) && (!next || tried->flops < next->second.flops)) {
          next.emplace(product, std::move(*tried));
        }
      }
      if (!next) {
        return best;
      }
      kept.insert(products.extract(next->first));
      best = std::move(next->second);
    }
  }

  // Nothing, if the search has gone on for long or the plan is past a limit.
  template <class Make>
  std::optional<Candidate> attempt(const Make& make) {
    constexpr int most_attempts = 500;
    if (++attempts_ > most_attempts) {
      return std::nullopt;
    }
    try {
      return make();
    } catch (const OutOfMemory&) {
      return std::nullopt;
    } catch (const ShapeError&) {
      return std::nullopt;
    }
  }

  Planning planning_;
  int attempts_ = 0;
};

}  // namespace

PlanData search_plans(std::vector<Statement> statements, Planning planning) {
  for (Statement& statement : statements) {
    restore_whole_factors(statement);
    if (planning.order == Order::cheapest) {
      invert_triangular_factors(statement);
      add_products_last(statement);
    }
    keep_in_range(statement, planning.order);
  }
  return Search(planning).with_distributions(std::move(statements)).plan;
}

}  // namespace lazuli::detail
