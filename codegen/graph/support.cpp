#include <lazuli/codegen/graph/support.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail {
namespace {

using Operands = std::array<double, most_operands>;

bool gives_zero(Function function, const Operands& at) {
  switch (function) {
#define LAZULI_CASE(name, operands, domain, ...)                     \
  case Function::name:                                               \
    return []<class R>(R a, R b, [[maybe_unused]] R c) {             \
      if constexpr (Domain::domain == Domain::indices) {             \
        return false;                                                \
      } else if constexpr (Domain::domain == Domain::truths) {       \
        return !device::op_##name(a != 0, b != 0);                   \
      } else {                                                       \
        return device::is_zero(device::op_##name<R, R, R>(a, b, c)); \
      }                                                              \
    }(at[0], at[1], at[2]);
    LAZULI_ELEMENT_FUNCTIONS(LAZULI_CASE)
#undef LAZULI_CASE
  }
  return false;
}

// Only the sign of a number is known, and that tells nothing of a user's function.
bool gives_zero(const UserFunction& function, ElementType type, const Operands& at) {
  const Number zero;
  std::array<const void*, most_operands> operands{};
  operands.fill(&zero);
  return at == Operands{} && with_element_type(computed_type(type), [&]<class T>(T result) {
           function.on_cpu(&result, operands.data(), 1);
           return widen(result) == 0.0;
         });
}

// A number with the sign of the scalar. No element function tells others of that sign apart, as far
// as whether it turns a zero into zero.
std::optional<double> number_like(Expr scalar) {
  if (scalar.is(Operation::constant)) {
    return scalar.get<double>();
  }
  if (!scalar.is(Operation::number)) {
    return std::nullopt;
  }
  const auto& given = scalar.get<GivenNumber>();
  if (given.is_positive || given.is_negative) {
    return given.is_positive ? 1 : -1;
  }
  return given.is_zero ? std::optional(0.0) : std::nullopt;
}

std::optional<Support> operand_support(Expr x) {
  return x.rank() == Rank::scalar && number_like(x) == 0.0 ? Support{} : x.support();
}

std::optional<Support> either(const std::optional<Support>& a, const std::optional<Support>& b) {
  return a && b ? std::optional(a->joined(*b)) : std::nullopt;
}

// Either one would do. A sparse pattern comes before a band, which has no loop of its own.
std::optional<Support> both(const std::optional<Support>& a, const std::optional<Support>& b,
                            Shape shape) {
  if (!a || !b) {
    return a ? a : b;
  }
  const auto cost = [&](const Support& of) {
    return std::pair{of.patterns.empty(), of.entries(shape)};
  };
  return cost(*a) <= cost(*b) ? a : b;
}

// Where each matrix is zero, the function has a value that can be found now.
std::optional<Support> support_of_function(Expr x) {
  Operands at{};
  Support all;
  for (std::size_t k = 0; k < x->children.size(); ++k) {
    const std::optional<double> number =
        x[k].rank() == Rank::scalar ? number_like(x[k]) : std::nullopt;
    const std::optional<Support> own = x[k].support();
    if (!number && !own) {
      return std::nullopt;
    }
    at.at(k) = number.value_or(0);
    all = own ? all.joined(*own) : all;
  }
  const bool keeps_zeros =
      x.is(Operation::cast) ||
      (x.is(Operation::call) ? gives_zero(*x.get<const UserFunction*>(), x->type, at)
                             : gives_zero(x.get<Function>(), at));
  return keeps_zeros ? std::optional(all) : std::nullopt;
}

std::optional<Support> support_of_pointwise(Expr x) {
  using enum Function;
  if (std::ranges::none_of(x->children,
                           [](Expr child) { return child->facts.support.has_value(); })) {
    return std::nullopt;
  }
  if (x.is(multiply) || x.is(scale) || x.is(logical_and) || x.is(unless_zero)) {
    return both(x[0].support(), x[1].support(), x.shape());
  }
  if (x.is(divide) || x.is(unless_overflow)) {
    return x[0].support();
  }
  if (x.is(where)) {
    return either(both(x[0].support(), operand_support(x[1]), x.shape()), operand_support(x[2]));
  }
  return support_of_function(x);
}

std::optional<Support> support_of_wrapper(Expr x) {
  const auto& [kind, form, rows] = x.get<Wrapper>();
  if (kind.scheme == StorageScheme::sparse) {
    return Support{{rows}};
  }
  if (kind.scheme == StorageScheme::band) {
    return Support{.band = form.bandwidth(kind)};
  }
  std::optional<Support> support = kind.is_mask() ? x[0].support() : std::nullopt;
  if (support && support->band) {
    (form.half.triangle == upper ? support->band->below : support->band->above) = 0;
  }
  return form.half.diag == Diag::unit ? either(support, Support{.band = Bandwidth{}}) : support;
}

// The other factors have to be diagonal, so that they only scale.
std::optional<Support> support_of_product(Expr x) {
  const auto scales = [](Expr factor) { return is_diagonal(kind_of(factor)); };
  const auto other = std::ranges::find_if_not(x->children, scales);
  return other != x->children.end() && std::all_of(other + 1, x->children.end(), scales)
             ? other->support()
             : std::nullopt;
}

// Whether it has its child's elements where they are.
bool is_its_child(Expr x) {
  const auto* window = std::get_if<Window>(&x->parameter);
  return x.is(Operation::stored) ||
         (x.is(Operation::part) && window->shape == x[0].shape() && window->row_step == 1 &&
          window->col_step == 1 && window->shear == 0);
}

// The positions outside which each row of a formula has one value, once it is flipped.
std::optional<Support> where_rows_vary(Expr x, Flip orientation) {
  if (const std::optional<Support> own = x.support()) {
    return own->flipped(orientation);
  }
  const bool has_rows = x.flip().transposed == orientation.transposed;
  if (x.rank() == Rank::scalar || x.is(Operation::constant) ||
      x.is(has_rows ? Operation::each_col : Operation::each_row)) {
    return Support{};
  }
  if (x.is(Operation::stored)) {
    return where_rows_vary(x[0].flipped(x.flip()), orientation);
  }
  std::optional<Support> all = x.is(Role::pointwise) ? std::optional(Support{}) : std::nullopt;
  for (const Expr child : x->children) {
    all = all ? either(all, where_rows_vary(child, orientation)) : all;
  }
  return all;
}

std::optional<SparseTerms> terms_in_rows(Expr reduction, Flip orientation) {
  std::optional<Support> support;
  if (reduction->children.size() == 1) {
    support = where_rows_vary(reduction[0], orientation);
  } else {
    const Expr first = reduction[0].flipped(orientation);
    const Expr second = reduction[1].flipped(orientation);  // which may be a vector that repeats
    support =
        both(first.support(), second.shape() == first.shape() ? second.support() : std::nullopt,
             first.shape());
  }
  return support && !support->patterns.empty() ? std::optional(SparseTerms{*support, orientation})
                                               : std::nullopt;
}

}  // namespace

Support Support::flipped(Flip flip) const {
  Support other = *this;
  for (SparseRows& pattern : other.patterns) {
    pattern = pattern.flipped(flip);
  }
  if (other.band && flip.transposed) {
    std::swap(other.band->below, other.band->above);
  }
  return other;
}

Support Support::joined(const Support& other) const {
  Support all = *this;
  for (const SparseRows& pattern : other.patterns) {
    find_or_append(all.patterns, pattern);
  }
  std::ranges::sort(all.patterns, {}, [](const SparseRows& rows) {
    return std::tuple{-rows.sparsity.nonzeros, rows.order != row_major, rows.matrix};
  });
  if (other.band) {
    const Bandwidth own = band.value_or(Bandwidth{});
    all.band = {std::max(own.below, other.band->below), std::max(own.above, other.band->above)};
  }
  return all;
}

Index Support::entries(Shape shape) const {
  Index count = band ? shape.rows * std::min(band->below + 1 + band->above, shape.cols) : 0;
  for (const SparseRows& pattern : patterns) {
    count += pattern.sparsity.nonzeros;
  }
  return count;
}

std::optional<Support> support_of(Expr x) {
  if (x.rank() != Rank::matrix) {
    return std::nullopt;
  }
  if (x.is(Role::pointwise)) {
    return support_of_pointwise(x);
  }
  if (x.is(Operation::wrap)) {
    return support_of_wrapper(x);
  }
  if (x.is(Operation::product)) {
    return support_of_product(x);
  }
  if (is_its_child(x)) {
    return x[0].support();
  }
  return is_zero(x) ? std::optional(Support{}) : std::nullopt;
}

bool reads_sparse(Expr x) {
  const Wrapper* wrapper = wrapper_of(x);
  if (wrapper != nullptr && !wrapper->kind.is_mask()) {
    return wrapper->kind.scheme == StorageScheme::sparse;
  }
  return (wrapper != nullptr || x.is(Role::pointwise) || is_its_child(x)) &&
         std::ranges::any_of(x->children, [](Expr child) { return child->facts.reads_sparse; });
}

std::optional<SparseTerms> sparse_terms_of(Expr reduction) {
  const auto is_sparse = [](Expr child) { return child->facts.reads_sparse; };
  if (reduction[0].rank() != Rank::matrix || std::ranges::none_of(reduction->children, is_sparse)) {
    return std::nullopt;
  }
  const ReduceTo to = reduction.get<Reduction>().to;
  const auto rows = to != ReduceTo::per_col ? terms_in_rows(reduction, {}) : std::nullopt;
  const auto cols = to != ReduceTo::per_row ? terms_in_rows(reduction, transposing) : std::nullopt;
  // All of a matrix is best read in the order in which it is stored.
  const bool takes_cols = !rows || (cols && rows->support.patterns.front().order == col_major);
  return takes_cols ? cols : rows;
}

Expr background_of(Expr terms) {
  if (terms->facts.support) {
    return constant_like(terms, 0);
  }
  if (terms.is(Operation::stored) && terms.rank() == Rank::matrix) {
    return background_of(terms[0].flipped(terms.flip()));
  }
  if (!terms.is(Role::pointwise) || terms.rank() == Rank::scalar) {
    return terms;
  }
  return map_children(terms, background_of);
}

}  // namespace lazuli::detail
