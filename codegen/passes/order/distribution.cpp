#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/graph/support.hpp>
#include <lazuli/codegen/passes/order/candidates.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

namespace lazuli::detail {
namespace {

// Only such a factor is taken apart, so elementwise arithmetic keeps its written form. A band or a
// sparse matrix counts as a product, because a sum would make it dense.
bool encloses_product(Expr x) {
  return std::ranges::any_of(linear_operands(x), [](Expr operand) {
    return is_product_term(operand) || is_band_or_sparse(operand) || is_sparse_formula(operand) ||
           kind_of(operand) == FactorKind::inverse || encloses_product(operand);
  });
}

// Multiplies out one factor of a product, with some of its neighbours on one side.
class Distribution {
 public:
  explicit Distribution(Expr product) : product_(product) {}

  // `sum` is the first or the last of the factors from `first` to `last`.
  [[nodiscard]] Expr applied_to(std::size_t sum, std::size_t first, std::size_t last) const {
    std::vector<Expr> factors = product_->children;
    const auto begin = factors.begin() + static_cast<std::ptrdiff_t>(first);
    const auto end = factors.begin() + static_cast<std::ptrdiff_t>(last) + 1;
    *begin = multiplied_out(factors[sum], {begin, end}, sum - first);
    factors.erase(begin + 1, end);
    return from_left_to_right(factors);
  }

  // diag(A*B + C) = diag(A*B) + diag(C)
  [[nodiscard]] Expr diagonal_of(Expr x, Expr like) const {
    if (encloses_product(x)) {
      return with_operands(x, [&](Expr operand) { return diagonal_of(operand, like); });
    }
    return x.make({is_product_term(x) ? Operation::product_diagonal : Operation::part,
                   x->type,
                   like.rank(),
                   like.shape(),
                   {x},
                   like->parameter});
  }

 private:
  // The same linear function, of other operands.
  template <class Map>
  [[nodiscard]] Expr with_operands(Expr x, const Map& map,
                                   std::optional<Expr> coefficient = {}) const {
    std::vector<Expr> operands;
    for (const Expr child : x->children) {
      operands.push_back(child.rank() == Rank::scalar ? coefficient.value_or(child) : map(child));
    }
    return applied(x.get<Function>(), product_->type, std::move(operands));
  }

  // A coefficient is about to leave its factor, so another may have to take a share of it. Returns
  // what is then left of it.
  static std::optional<Expr> share_coefficient(Expr x, std::vector<Expr>& run,
                                               std::size_t position) {
    const std::span<Expr> others =
        position == 0 ? std::span(run).subspan(1) : std::span(run).first(position);
    const auto taker = smallest_dense(others);
    if (!taker || !risky_coefficient(x)) {
      return std::nullopt;
    }
    const Shares shares = shared_with(others[*taker], x);
    others[*taker] = shares.factor;
    return shares.coefficient;
  }

  [[nodiscard]] Expr multiplied_out(Expr x, std::vector<Expr> run, std::size_t position) const {
    if (encloses_product(core_of(x))) {
      const std::optional<Expr> coefficient = share_coefficient(x, run, position);
      return with_operands(
          x, [&](Expr operand) { return multiplied_out(operand, run, position); }, coefficient);
    }
    run[position] = x;
    return run.size() == 2 && kind_of(x) == FactorKind::identity ? run[1 - position]
                                                                 : from_left_to_right(run);
  }

  [[nodiscard]] Expr from_left_to_right(std::span<const Expr> factors) const {
    Expr left = factors.front();
    for (const Expr right : factors.subspan(1)) {
      left = product_of(Operation::product, product_->type, {left, right}, Brackets{{0}});
    }
    return left;
  }

  Expr product_;
};

// `whole` is the product, or the node that takes its diagonal.
std::vector<Expr> ways_to_multiply_out(Expr whole) {
  const Expr product = whole.is(Operation::product_diagonal) ? whole[0] : whole;
  const std::span factors(product->children);
  const Distribution distribution(product);
  std::vector<Expr> ways;
  for (std::size_t sum = 0; sum < factors.size(); ++sum) {
    for (std::size_t end = 0; end < factors.size() && encloses_product(factors[sum]); ++end) {
      const auto others =
          end < sum ? factors.subspan(end, sum - end) : factors.subspan(sum + 1, end - sum);
      if (!std::ranges::all_of(others, is_diagonal, kind_of)) {
        const Expr way = distribution.applied_to(sum, std::min(sum, end), std::max(sum, end));
        ways.push_back(whole == product ? way : distribution.diagonal_of(way, whole));
      }
    }
  }
  return ways;
}

}  // namespace

std::vector<Expr> distributions_of(Expr root) {
  std::vector<Expr> found;
  std::set<Expr> seen;
  std::vector<Expr> nodes = nodes_of({&root, 1});
  std::ranges::reverse(nodes);
  for (const Expr whole : nodes) {
    const Expr product = whole.is(Operation::product_diagonal) ? whole[0] : whole;
    if (product.is(Operation::product) && is_blas_type(product->type) &&
        seen.insert(product).second) {
      for (const Expr way : ways_to_multiply_out(whole)) {
        const Expr changed = rewritten_from_leaves(
            root, [&](Expr x) { return x == whole ? std::optional(way) : std::nullopt; });
        found.push_back(with_flat_products(
            changed, Order::cheapest));  // the terms' coefficients are inside now
      }
    }
  }
  return found;
}

}  // namespace lazuli::detail
