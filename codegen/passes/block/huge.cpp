#include <lazuli/codegen/passes/block/huge.hpp>

namespace lazuli::detail {
namespace {

constexpr Index widest_element = size_of(ElementType::complex128);

}  // namespace

bool HugeProducts::is_huge(Expr x) {
  if (x.rank() < Rank::matrix || x.shape().size() <= most_bytes_ / widest_element) {
    return false;
  }
  return remembered(is_huge_, x, [&] {
    const bool expands =
        pairs_lines(x) && x.shape().rows > most_bytes_ / bytes_of_a_row(x) &&
        std::ranges::all_of(x->children, [&](Expr factor) { return is_much_smaller(factor, x); });
    return expands || std::ranges::any_of(x->children, [&](Expr child) {
             return is_huge(child) && !is_much_smaller(x, child);
           });
  });
}

bool HugeProducts::depends_on_one(Expr x) {
  return remembered(depends_, x, [&] {
    return is_huge(x) ||
           std::ranges::any_of(x->children, [&](Expr child) { return depends_on_one(child); });
  });
}

std::optional<Expr> HugeProducts::behind_rows_of(Expr x) {
  const auto if_huge = [&](Expr matrix) {
    return is_huge(matrix) && is_much_smaller(x, matrix) ? std::optional(matrix) : std::nullopt;
  };
  return remembered(behind_, x, [&]() -> std::optional<Expr> {
    if (x.is(Operation::matmul) || x.is(Operation::batch_product)) {
      return if_huge(x.flip().transposed ? x[1].flipped(transposing) : x[0]);
    }
    if (const auto reduction = as_row_reduction(x)) {
      return if_huge(reduction->terms);
    }
    for (const Expr child : x.is(Role::pointwise) ? x->children : std::vector<Expr>{}) {
      if (const auto behind = behind_rows_of(repeated_column(child).value_or(child))) {
        return if_huge(*behind);
      }
    }
    return std::nullopt;
  });
}

}  // namespace lazuli::detail
