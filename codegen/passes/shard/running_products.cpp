// `prod` and `cumprod` overflow only if their result does, though one rank's part of it might. So
// the ranks keep the powers of two apart from the fractions.
#include <lazuli/codegen/passes/shard/sharder.hpp>

namespace lazuli::detail::sharding {
namespace {

constexpr ElementType power_type = ElementType::float64;

// fraction * 2^exponent, element by element
struct Scaled {
  Expr fraction;
  Expr exponent;

  // Two factors reach past both ends of the range.
  [[nodiscard]] Expr value() const {
    const ElementType type = computed_type(fraction->type);
    const auto number = [&](double given) { return scalar_beside(exponent, given, power_type); };
    const double reach = is_double_precision(type) ? 2044 : 252;
    const Expr all =
        applied(Function::clamp, power_type, {exponent, number(-reach), number(reach)});
    const Expr half = applied(Function::rint, power_type,
                              {applied(Function::multiply, power_type, {all, number(0.5)})});
    Expr result = fraction;
    for (const Expr part : {half, applied(Function::subtract, power_type, {all, half})}) {
      result =
          applied(Function::multiply, type,
                  {result, cast_to(real_type(type), applied(Function::exp2, power_type, {part}))});
    }
    return result;
  }
};

Expr down_columns_by(Reducer reducer, Expr terms) {
  return terms.make({Operation::scan,
                     terms->type,
                     Rank::matrix,
                     terms.shape(),
                     {terms},
                     Reduction{reducer, ReduceTo::per_col}});
}

Expr of_columns_by(Reducer reducer, Expr terms) {
  return reduction_of({terms}, {reducer, ReduceTo::per_col}, terms->type, Rank::column,
                      {terms.shape().cols, 1});
}

// The running products of these fractions stay near 1 down each column, and these exponents go with
// those. A zero, an infinity or a NaN stays in its fraction.
Scaled scaled_terms(Expr terms) {
  const Expr size = applied(Function::abs, power_type, {terms});
  const Expr logarithm = applied(Function::log2, power_type, {size});
  const Expr finite = applied(Function::where, power_type,
                              {applied(Function::isfinite, power_type, {logarithm}), logarithm,
                               scalar_beside(terms, 0, power_type)});
  const Expr exponents =
      in_memory(applied(Function::rint, power_type, {down_columns_by(Reducer::sum, finite)}));
  const Expr before = remapped(exponents, Rank::matrix, {terms.shape(), {-1}});
  return {Scaled{terms, applied(Function::subtract, power_type, {before, exponents})}.value(),
          exponents};
}

// A column, with the product of each column of the terms.
Scaled total_of(const Scaled& terms) {
  const auto [rows, cols, count] = terms.exponent.shape();
  return {of_columns_by(Reducer::prod, terms.fraction),
          part_of(terms.exponent, Rank::row, {{1, cols}, rows - 1}).flipped(transposing)};
}

// That of the first so many ranks that have terms.
std::optional<Scaled> total_over_ranks(const Scaled& own, const Starts& starts, Index ranks,
                                       Sharder& sharder) {
  const auto [fraction, exponent] = total_of(own);
  const Partials tables = gathered_tables({fraction, exponent}, starts, sharder);
  if (ranks == 0) {
    return std::nullopt;
  }
  const auto first_of = [&](Expr table) {
    return lines_of(table, {Dimension::cols, {0, ranks}}).flipped(transposing);
  };
  Scaled all = total_of(scaled_terms(first_of(tables.front())));
  all.exponent = applied(Function::add, power_type,
                         {all.exponent, of_columns_by(Reducer::sum, first_of(tables.back()))});
  return all;
}

Expr as_matrix(Expr x, Shape shape) {
  return x.make({Operation::reshape, x->type, Rank::matrix, shape, {x}});
}

}  // namespace

Expr multiplied_over_ranks(Expr x, const SplitTerms& terms, Sharder& sharder) {
  const Dimension dimension = terms.links.front().dimension;
  Expr own = sharder.part(x[0], Cut::along(dimension, {terms.starts}))
                 .flipped({.transposed = dimension == Dimension::cols});
  own = as_matrix(own, x.rank() == Rank::scalar ? Shape{own.shape().size(), 1} : own.shape());
  const Starts starts = one_for_each_run(terms.starts);
  const Expr products =
      total_over_ranks(scaled_terms(own), starts, starts.back(), sharder).value().value();
  return x.rank() == Rank::scalar ? reduced_to_a_scalar(products, {Reducer::sum, ReduceTo::scalar})
                                  : products;
}

Expr running_products_over_ranks(Expr x, Dimension dimension, Sharder& sharder) {
  const Flip orientation{.transposed = dimension == Dimension::cols};
  const Expr own = sharder.own_part(x[0], dimension).flipped(orientation);
  const Scaled terms = scaled_terms(as_matrix(own, own.shape()));
  const Starts starts = one_for_each_run(sharder.placements.runs_of(x, dimension).value());
  Scaled all{down_columns_by(Reducer::prod, terms.fraction), terms.exponent};
  if (const std::optional<Scaled> before =
          total_over_ranks(terms, starts, starts[sharder.group.rank], sharder)) {
    const auto in_each_row = [&](Expr column) {
      return spread(column, per_col, Rank::matrix, own.shape());
    };
    all = {applied(Function::multiply, all.fraction->type,
                   {all.fraction, in_each_row(before->fraction)}),
           applied(Function::add, power_type, {all.exponent, in_each_row(before->exponent)})};
  }
  return cast_to(x->type, part_of(all.value(), own.rank(), {own.shape()})).flipped(orientation);
}

}  // namespace lazuli::detail::sharding
