#include <lazuli/codegen/passes/forward/substitution.hpp>

#include <lazuli/codegen/graph/facts.hpp>

namespace lazuli::detail {
namespace {

// Whether it is a product through half its smaller size or less, or a sum of such.
bool has_low_rank(Expr x, Index order) {
  const auto is_low = [&](Expr child) { return has_low_rank(child, order); };
  if (x.is(Operation::product)) {
    return 2 * x[0].shape().cols <= order || std::ranges::any_of(x->children, is_low);
  }
  return !linear_operands(x).empty() && std::ranges::all_of(linear_operands(x), is_low);
}

// Under a view or an index an element may be read many times. A promise is about the array as it is
// stored.
bool can_take(Expr parent, Expr value) {
  using enum Operation;
  constexpr std::array read_once{product, batch_product, reduce, scan, transform};
  return parent->promise == Promise::none &&
         (parent.is(Role::pointwise) || std::ranges::count(read_once, parent->operation) > 0 ||
          (parent.is(inverse) && kind_of(value) == FactorKind::dense));
}

void collect_summands(Expr x, std::vector<Expr>& summands) {
  for (const Expr operand : linear_operands(x)) {
    collect_summands(operand, summands);
  }
  if (linear_operands(x).empty()) {
    summands.push_back(x);
  }
}

// A product takes a factor's coefficient outside, though it may be there to keep the elements in
// range. It may also be multiplied out. That is as stable as storing the factor where a rounded
// product cancels, but not where two arrays do, as in S - 1e5*eye().
bool is_better_stored(Expr factor) {
  std::vector<Expr> summands;
  collect_summands(factor, summands);
  const auto splits_a_sum = [](Expr x) {
    return is_product_term(x) || is_band_or_sparse(x) || kind_of(x) == FactorKind::inverse;
  };
  const Term term = term_of(factor);
  return (!term.numbers.empty() && term.factors.size() == 1) ||
         (std::ranges::any_of(summands, splits_a_sum) &&
          std::ranges::count_if(summands, std::not_fn(is_product_term)) > 1);
}

class Substituter {
 public:
  Substituter(const Store& source, const Aliases& aliases) : source_(source), aliases_(aliases) {}

  // x is computed for each element of a loop of that rank. If its own is lower, that repeats it.
  [[nodiscard]] Forwarded in(Expr x, Rank loop) const {
    if (x.is(Operation::operand)) {
      const bool is_its_array = x->promise == Promise::none && x.rank() == loop &&
                                x->rank == source_.value.rank() &&
                                aliases_.definition_of(x.get<Load>()) == source_.assignment;
      return is_its_array ? Forwarded{x.replaced_by(source_.value), 1} : Forwarded{x};
    }
    Forwarded whole{x};
    if (!can_take(x, source_.value)) {
      return whole;
    }
    whole.result = map_children(x, [&](Expr child) {
      const Forwarded part = in(child, x.is(Role::pointwise) ? loop : child.rank());
      const bool is_a_factor = x.is(Operation::product) && part.uses > 0;
      if ((is_a_factor || x.is(Operation::batch_product)) && is_better_stored(part.result)) {
        return child;
      }
      whole.uses += part.uses;
      whole.is_a_factor = whole.is_a_factor || part.is_a_factor || is_a_factor;
      return part.result;
    });
    return whole;
  }

 private:
  const Store& source_;
  const Aliases& aliases_;
};

}  // namespace

Forwarded substitute(const Store& source, const Store& reader, const Aliases& aliases) {
  return Substituter(source, aliases).in(reader.value, reader.value.rank());
}

bool is_compact(Expr x) {
  return is_diagonal(kind_of(x)) || has_low_rank(x, std::min(x.shape().rows, x.shape().cols)) ||
         (!linear_operands(x).empty() && std::ranges::all_of(linear_operands(x), is_compact));
}

}  // namespace lazuli::detail
