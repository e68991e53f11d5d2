#include <lazuli/codegen/graph/facts.hpp>
#include <lazuli/codegen/graph/support.hpp>

namespace lazuli::detail {
namespace {

// A value has the structure that these have in common.
std::span<const Expr> structural_operands(Expr x) {
  return x.is(Operation::product) ? std::span(x->children) : linear_operands(x);
}

FactorKind factor_kind_of(Expr x) {
  if (x.is(Operation::generate) && x.get<Generator>() == Generator::identity) {
    return FactorKind::identity;
  }
  if (x.is(Operation::inverse)) {
    return std::max(FactorKind::inverse, kind_of(x[0]));
  }
  if (x.is(Operation::kept_inverse) || x.is(Operation::inverse_root)) {
    return FactorKind::inverse;
  }
  const auto operands = structural_operands(x);
  const bool is_square_zero =
      is_zero(x) && x.rank() == Rank::matrix && x.shape().rows == x.shape().cols;
  return x.is(Operation::diagmat) || is_square_zero ||
                 (!operands.empty() && std::ranges::all_of(operands, is_diagonal, kind_of))
             ? FactorKind::diagonal
             : FactorKind::dense;
}

std::optional<Bandwidth> bandwidth_of(Expr x) {
  const Wrapper* wrapper = wrapper_of(x);
  if (wrapper != nullptr && wrapper->kind.scheme == StorageScheme::band) {
    return wrapper->form.bandwidth(wrapper->kind);
  }
  const bool is_mask = wrapper != nullptr && wrapper->kind.is_mask();
  const bool keeps_zeros = is_mask || x.is(Operation::cast) || x.is(Function::abs) ||
                           x.is(Function::real) || x.is(Function::imag);
  const auto operands = keeps_zeros ? std::span(x->children) : linear_operands(x);
  Bandwidth band;
  for (const Expr operand : operands) {
    const std::optional<Bandwidth> own = operand.band();
    if (!own) {
      return std::nullopt;
    }
    band = {std::max(band.below, own->below), std::max(band.above, own->above)};
  }
  if (is_mask) {
    (wrapper->form.half.triangle == upper ? band.below : band.above) = 0;
  }
  return operands.empty() ? std::nullopt : std::optional(band);
}

std::optional<Triangle> triangle_of(Expr x) {
  if (const Wrapper* wrapper = wrapper_of(x);
      wrapper != nullptr && wrapper->kind.fill == MatrixKind::triangular) {
    return wrapper->form.half.triangle;
  }
  std::optional<Triangle> common;
  for (const Expr operand : structural_operands(x)) {
    if (!is_diagonal(kind_of(operand))) {
      if (!operand.triangle() || (common && common != operand.triangle())) {
        return std::nullopt;
      }
      common = operand.triangle();
    }
  }
  return common;
}

bool can_be_computed_by_element(Expr x) {
  if (x.is(Operation::part) || x.is(Operation::reshape)) {
    return is_formula(x[0]);
  }
  if (x.is(Operation::product)) {  // it is a formula if the other factors only scale
    const std::vector<Expr> factors = term_of(x).factors;
    return std::ranges::count(factors, FactorKind::dense, kind_of) < 2 &&
           std::ranges::count(factors, FactorKind::inverse, kind_of) == 0;
  }
  return x.is(Role::pointwise) || x.is(Role::view) || x.is(Role::formula);
}

bool ends_in_reduction(Expr x) {
  const auto continues = [&](Expr child) {
    return child.rank() == x.rank() && child->facts.ends_in_reduction;
  };
  return x.is(Operation::reduce) || (x.is(Operation::matmul) && x.rank() == Rank::scalar) ||
         (x.is(Role::pointwise) && std::ranges::any_of(x->children, continues));
}

}  // namespace

Facts facts_of(Expr x) {
  const FactorKind kind = factor_kind_of(x);
  return {.kind = kind,
          .band = is_diagonal(kind) ? Bandwidth{} : bandwidth_of(x),
          .triangle = triangle_of(x),
          .support = is_diagonal(kind) ? Support{.band = Bandwidth{}} : support_of(x),
          .reads_sparse = reads_sparse(x),
          .is_formula = is_diagonal(kind) || can_be_computed_by_element(x),
          .ends_in_reduction = ends_in_reduction(x)};
}

bool is_band_or_sparse(Expr x) {
  return x.is(Operation::wrap) && x.get<Wrapper>().kind.is_mostly_zeros();
}

bool is_array(Expr x) {
  return x.is(Operation::operand) || x.is(Role::array) || (x.is(Role::view) && is_array(x[0]));
}

std::optional<Expr> coefficient_of(Expr x) {
  if (!x.is(Function::scale) && !x.is(Function::multiply) && !x.is(Function::divide)) {
    return std::nullopt;
  }
  const Expr child = x[x.is(Function::divide) ? 1 : 0];
  return child.rank() == Rank::scalar ? std::optional(child) : std::nullopt;
}

std::span<const Expr> linear_operands(Expr x) {
  const std::span children(x->children);
  if (x.rank() == Rank::scalar) {
    return {};
  }
  if (x.is(Function::negate) || coefficient_of(x)) {
    return x.is(Function::divide) ? children.first(1) : children.last(1);
  }
  return children.first(
      x.is_sum() && x[0].rank() != Rank::scalar && x[1].rank() != Rank::scalar ? 2 : 0);
}

bool is_plain_factor(Expr factor, Expr product) {
  return (factor->type == product->type || (is_half(factor->type) && !is_half(product->type))) &&
         kind_of(factor) == FactorKind::dense && !factor.is(Operation::wrap) && !factor.band() &&
         !factor.is(Operation::batch_inverse);
}

Expr factors_behind(Expr x) {
  return x.is(Operation::inverse) || x.is(Operation::inverse_root) ? factors_behind(x[0])
                                                                   : x.unflipped();
}

std::optional<double> simple_exponent_of(Expr x) {
  const bool has_number = x.is(Function::pow) && x[1].is(Operation::number);
  return has_number ? x[1].get<GivenNumber>().simple_exponent : std::nullopt;
}

std::optional<Expr> root_of_square(Expr x) {
  const bool is_power = simple_exponent_of(x) == 2.0;
  const bool is_product = (x.is(Function::multiply) || x.is(Function::scale)) && x[0] == x[1];
  return is_power || is_product ? std::optional(x[0]) : std::nullopt;
}

Expr without_guard(Expr x) {
  const bool is_guarded = x.is(Function::where) && x[0].is(Function::isfinite) && x[0][0] == x[1] &&
                          is_given_zero(x[2]);
  return is_guarded ? x[1] : x;
}

std::optional<Symmetry> symmetry_between(Expr a, Expr b) {
  if (a == b.flipped(transposing)) {
    return Symmetry::symmetric;
  }
  return a == b.flipped(adjoining) ? std::optional(Symmetry::hermitian) : std::nullopt;
}

}  // namespace lazuli::detail
