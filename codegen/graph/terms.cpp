#include <lazuli/codegen/graph/facts.hpp>

namespace lazuli::detail {
namespace {

void collect(Expr x, int depth, Term& term) {
  if (x.is(Function::negate)) {
    term.negated = !term.negated;
    collect(x[0], depth, term);
  } else if (x.is(Function::scale)) {
    collect(x[1], depth, term);
    (is_number(x[0]) ? term.numbers : term.scalars).push_back(x[0]);
  } else if (x.is(Operation::product)) {
    const std::vector<int>& depths = x.get<Brackets>().depths;
    for (std::size_t k = 0; k < x->children.size(); ++k) {
      if (k > 0) {
        term.depths.push_back(depth + depths[k - 1]);
      }
      collect(x[k], depth + std::ranges::max(depths) + 1, term);
    }
  } else {
    term.factors.push_back(x);
  }
}

// Whether the numbers may become one, which is then applied anywhere in the term.
bool merge_safely(const Term& term) {
  // Even numbers of no weight could overflow together.
  constexpr std::size_t most_numbers = 6;
  int up = 0;
  int down = 0;
  for (const Expr number : term.numbers) {
    const int weight = weight_of(number);
    (weight < 0 ? down : up) += std::abs(weight);
  }
  const bool has_product = term.factors.size() > 1 || term.factors.front().is(Operation::matmul);
  return (term.numbers.size() == 1 && !has_product) ||
         (term.numbers.size() <= most_numbers && std::max(up, down) <= most_ordinary_weight);
}

}  // namespace

Term term_of(Expr x) {
  Term term;
  collect(x, 0, term);
  if (merge_safely(term)) {
    Coefficient& merged = term.merged.emplace(Coefficient{term.negated ? -1.0 : 1.0});
    for (const Expr number : term.numbers) {
      const Coefficient own = as_coefficient(number);
      merged.constant *= own.constant;
      merged.numbers.insert(merged.numbers.end(), own.numbers.begin(), own.numbers.end());
    }
  }
  return term;
}

Expr core_of(Expr x) { return is_scaling(x) ? core_of(x->children.back()) : x; }

// The passes make no constant that is near the ends of a type's range.
int weight_of(Expr number) {
  return number.is(Operation::number) ? number.get<GivenNumber>().weight : 0;
}

Coefficient as_coefficient(Expr number) {
  if (number.is(Operation::constant)) {
    return {number.get<double>()};
  }
  return {1,
          {{number.get<GivenNumber>().slot, is_complex(number->type), number.flip().conjugated}}};
}

bool is_product_term(Expr x) {
  const Expr core = core_of(x);
  return (core.is(Operation::product) || core.is(Operation::matmul)) && !is_formula(core) &&
         x.rank() != Rank::scalar;
}

std::optional<std::size_t> product_side(Expr x) {
  if (!x.is_sum() || x[0].rank() != x[1].rank()) {
    return std::nullopt;
  }
  if (is_product_term(x[1])) {
    return 1;
  }
  return is_product_term(x[0]) ? std::optional<std::size_t>(0) : std::nullopt;
}

}  // namespace lazuli::detail
