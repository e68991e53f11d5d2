#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/graph/support.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>
#include <lazuli/codegen/target/costs.hpp>

namespace lazuli::detail {
namespace {

// It also has the coefficients and the factors inside its products of batches.
Term term_with_members(Expr x) {
  Term all = term_of(x);
  for (std::size_t k = 0; k < all.factors.size(); ++k) {
    if (const Expr factor = all.factors[k]; factor.is(Operation::batch_product)) {
      for (const Expr child : factor->children) {
        const Term inner = term_of(child);
        std::ranges::copy(inner.numbers, std::back_inserter(all.numbers));
        std::ranges::copy(inner.scalars, std::back_inserter(all.scalars));
        std::ranges::copy(inner.factors, std::back_inserter(all.factors));
      }
    }
  }
  return all;
}

// A reduction that is refused for no terms comes here only with an empty result.
double value_of(ReducerEntry::OfNothing result) {
  if (result == ReducerEntry::OfNothing::nan) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  return result == ReducerEntry::OfNothing::one ? 1 : 0;
}

// Each element is multiplied by the weight.
Expr weighted_sum(Expr sum, double weight) {
  const ReduceTo to = sum.get<Reduction>().to;
  const Expr matrix = sum[0].flipped({.transposed = to == ReduceTo::per_col});
  const Expr weights = spread(stored_node(scalar_beside(sum, weight, sum->working), sum->working),
                              per_row, Rank::column, {matrix.shape().cols, 1});
  const Expr sums = product_of(Operation::matmul, sum->working, {matrix, weights}, Symmetries{});
  return to == ReduceTo::scalar
             ? reduction_of({sums}, {Reducer::sum, to}, sum->working, Rank::scalar, {1, 1})
             : sums;
}

// As in any other mean, a sum that overflows gives way to one of smaller terms.
Expr mean_of_nonzeros(Expr mean) {
  const ElementType type = mean->working;
  const Index count = mean[0].shape().size() / mean.shape().size();
  const auto with = [&](double weight) {
    return applied(Function::divide, type,
                   {weighted_sum(mean, weight),
                    scalar_beside(mean, weight * static_cast<double>(count), real_type(type))});
  };
  if (mean[0]->type == ElementType::float16) {
    return with(1);
  }
  return applied(Function::where, type,
                 {applied(Function::isfinite, type, {weighted_sum(mean, 1)}), with(1),
                  with(weight_in_a_mean(count))});
}

Expr norm_of_nonzeros(Expr norm) {
  const Wrapper* wrapper = wrapper_of(norm[0]);
  const bool stores_all = is_band_or_sparse(norm[0]) && !wrapper->kind.mirrors() &&
                          wrapper->form.half.diag == Diag::stored;
  const Expr matrix = stores_all ? norm[0].unflipped() : in_band_storage(norm[0]);
  const BandShape& form = matrix.get<Wrapper>().form;
  const Index diagonals =
      std::min(form.below, form.shape.rows - 1) + 1 + std::min(form.above, form.shape.cols - 1);
  const Shape shape{diagonals, form.shape.cols};
  return shape.empty()
             ? constant_like(norm, 0)
             : norm.with_children(
                   {norm.make({Operation::nonzeros, matrix->type, Rank::matrix, shape, {matrix}})});
}

}  // namespace

std::optional<Expr> without_zero_term(Expr x) {
  const auto is_empty = [](Expr value) { return value.shape().empty(); };
  if (x.is(Operation::reduce) && is_empty(x[0])) {
    return constant_like(x, value_of(entry_of(x.get<Reduction>().reducer).of_nothing));
  }
  if (is_determinant(x->operation) && is_empty(x[0])) {
    return constant_like(x, x.is(Operation::logdet) ? 0 : 1);
  }
  if (x.is(Operation::sort) && is_empty(x[0])) {
    return constant_like(x, value_of(ReducerEntry::OfNothing::nan));  // for a bracket
  }
  if (x.is(Operation::scatter) && x.get<Picking>().shape.empty()) {
    return x[0];
  }
  const bool needs_elements = x.is(Operation::transform) || x.is(Operation::remap) ||
                              x.is(Operation::search) || x.is(Operation::convolve2) ||
                              x.is(Operation::distances);
  bool vanishes = needs_elements && std::ranges::any_of(x->children, is_empty);
  const Expr whole = x.is(Operation::product_diagonal) ? x[0] : x;
  if (is_scaling(whole) || whole.is(Operation::product) || whole.is(Operation::batch_product)) {
    const Term term = term_with_members(whole);
    vanishes = std::ranges::any_of(term.factors, is_empty) ||
               std::ranges::any_of(term.numbers, is_given_zero);
  }
  return vanishes ? std::optional(constant_like(x, 0)) : std::nullopt;
}

Expr with_guarded_batches(Expr root) {
  Visits visits;
  std::function<Expr(Expr)> guarded;
  const std::function<Expr(Expr)> below_the_term = [&](Expr part) {
    return map_children(part, [&](Expr child) {
      const bool is_rest_of_term = is_scaling(part) && child == part->children.back();
      return is_rest_of_term ? below_the_term(child) : guarded(child);
    });
  };
  guarded = [&](Expr x) {
    return visits.result_of(x, [&] {
      x = below_the_term(x);
      if (core_of(x).is(Operation::batch_product)) {
        for (const Expr inner : term_with_members(core_of(x)).scalars) {
          x = applied(Function::unless_zero, x->type, {inner, x});
        }
      }
      return x;
    });
  };
  return guarded(root);
}

std::optional<Expr> mirrored_sparse(Expr x) {
  const Wrapper* wrapper = wrapper_of(x);
  if (wrapper == nullptr || wrapper->kind.scheme != StorageScheme::dense ||
      !wrapper->kind.mirrors() || !is_sparse_formula(x[0])) {
    return std::nullopt;
  }
  const Wrapper mask{{StorageScheme::dense, MatrixKind::triangular}, wrapper->form};
  const Expr half = x.make({Operation::wrap, x->type, Rank::matrix, x->shape, {x[0]}, mask});
  const bool conjugates = wrapper->kind.fill == MatrixKind::hermitian && is_complex(x->type);
  const Expr own = conjugates
                       ? applied(Function::where, x->type,
                                 {identity_like(half),
                                  cast_to(x->type, applied(Function::real, x->type, {half})), half})
                       : half;
  return applied(Function::add, x->type, {own, off_diagonal(half).flipped({true, conjugates})})
      .flipped(x.flip());
}

std::optional<Expr> over_nonzeros(Expr x) {
  if (!x.is(Operation::reduce) || !x[0].band() || !is_mostly_zeros(x[0]) ||
      is_integer(x[0]->type)) {
    return std::nullopt;
  }
  const auto [reducer, to, label] = x.get<Reduction>();
  if (reducer == Reducer::norm && to == ReduceTo::scalar) {
    return norm_of_nonzeros(x);
  }
  if (reducer == Reducer::mean) {
    return mean_of_nonzeros(x);
  }
  return reducer == Reducer::sum ? std::optional(weighted_sum(x, 1)) : std::nullopt;
}

}  // namespace lazuli::detail
