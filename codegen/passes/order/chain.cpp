#include <lazuli/codegen/passes/order/chain.hpp>

#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/graph/support.hpp>
#include <lazuli/codegen/target/costs.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

bool are_diagonal(std::span<const Link> factors) {
  return std::ranges::all_of(factors,
                             [](const Link& link) { return is_diagonal(kind_of(link.value)); });
}

bool is_inverse(std::span<const Link> factors) {
  return factors.size() == 1 && kind_of(factors.front().value) == FactorKind::inverse;
}

bool is_stored_in(Layout order, std::span<const Link> factors) {
  const Expr first = factors.front().value;
  return factors.size() == 1 && is_sparse_formula(first) &&
         first.support().value().patterns.front().order == order;
}

// The multiplications of applying an inverse, as a share of a dense matrix's.
double weight_of(Method method) {
  if (method == Method::qr) {
    return 2;
  }
  return method == Method::triangular ? 0.5 : 1;
}

void append_inverse(Expr inverse, int depth, Order order, std::vector<Link>& links) {
  const Method method = inverse.is(Operation::kept_inverse)
                            ? inverse.get<Method>()
                            : inverse[0].get<Factorisation>().method;
  // A band may be solved without a triangular factor.
  const bool is_band =
      (inverse.is(Operation::kept_inverse) ? inverse[0] : inverse[0][0]).band().has_value();
  if (method != Method::cholesky || order == Order::as_written || is_band) {
    return links.push_back(
        {inverse, depth,
         weight_of(method) * (method == Method::triangular ? density_of(inverse[0][0]) : 1)});
  }
  // A Hermitian matrix's transpose is its conjugate.
  const Expr right = inverse
                         .make({Operation::inverse_root,
                                inverse->type,
                                Rank::matrix,
                                inverse.shape(),
                                {inverse.unflipped()}})
                         .flipped(inverse.flip().on_hermitian());
  links.push_back({right.flipped(adjoining), depth, weight_of(Method::triangular)});
  links.push_back({right, std::numeric_limits<int>::max(), weight_of(Method::triangular)});
}

}  // namespace

std::vector<Link> links_of(Expr product, Order order) {
  constexpr int innermost = std::numeric_limits<int>::max();
  const std::vector<int>& depths = product.get<Brackets>().depths;
  std::vector<Link> links;
  std::size_t left = product->children.size();
  int depth = innermost;
  for (std::size_t k = 0; k < product->children.size(); ++k) {
    const Expr factor = product[k];
    depth = std::min(depth, k == 0 ? 0 : depths[k - 1]);
    if (kind_of(factor) == FactorKind::identity && left > 2) {
      --left;
    } else if (kind_of(factor) == FactorKind::inverse) {
      append_inverse(factor, std::exchange(depth, innermost), order, links);
    } else {
      links.push_back({factor, std::exchange(depth, innermost), density_of(factor)});
    }
  }
  return links;
}

Expr value_of(std::span<const Link> run, ElementType precision, Order order) {
  if (run.size() == 1) {
    return run.front().value;
  }
  std::vector<Expr> factors;
  std::vector<int> depths;
  std::ranges::transform(run, std::back_inserter(factors), &Link::value);
  std::ranges::transform(run.subspan(1), std::back_inserter(depths), &Link::depth);
  return product_of(Operation::product, precision, std::move(factors),
                    brackets_of(std::move(depths), order == Order::as_written && run.size() > 2));
}

std::size_t written_split(std::span<const Link> factors) {
  return static_cast<std::size_t>(std::ranges::min_element(factors.subspan(1), {}, &Link::depth) -
                                  factors.begin());
}

// Of joining two halves.
ChainOrder::Cost ChainOrder::cost_of(std::span<const Link> left, std::span<const Link> right,
                                     Wanted wanted) {
  const auto rows = static_cast<double>(left.front().value.shape().rows);
  const auto inner = static_cast<double>(left.back().value.shape().cols);
  const auto cols = static_cast<double>(right.back().value.shape().cols);
  if (is_inverse(left) || is_inverse(right)) {
    const auto [inverse, other] =
        is_inverse(left) ? std::pair{left, right} : std::pair{right, left};
    return {is_inverse(other) || are_diagonal(other) ? 1 : 0,
            inverse.front().weight * rows * inner * cols};
  }
  if (wanted == Wanted::diagonal) {
    return {0, std::min(rows, cols) * inner};
  }
  if (are_diagonal(left)) {
    return {0, are_diagonal(right) ? rows : rows * cols};
  }
  const auto weight = [](std::span<const Link> half) {
    return half.size() == 1 ? half.front().weight : 1;
  };
  // Of two factors that are mostly zeros, one is made dense.
  const double densified = std::max(weight(left), weight(right)) < 1 ? inner * cols : 0;
  // Of two equal ways, one may need a transposed copy of a sparse factor.
  const bool transposes = is_stored_in(col_major, left) || is_stored_in(row_major, right);
  return {0, are_diagonal(right) ? rows * cols
                                 : densified + (transposes ? 1 : 0) +
                                       std::min(weight(left), weight(right)) * rows * inner * cols};
}

ChainOrder::Split ChainOrder::cheapest(std::span<const Link> factors, std::size_t first,
                                       std::size_t last, Wanted wanted) const {
  Split best;
  for (std::size_t middle = first; middle < last; ++middle) {
    const Cost cost = best_[first][middle].cost + best_[middle + 1][last].cost +
                      cost_of(factors.subspan(first, middle - first + 1),
                              factors.subspan(middle + 1, last - middle), wanted);
    if (middle == first || cost <= best.cost) {  // a tie goes left to right, as C++ reads it
      best = {cost, middle};
    }
  }
  return best;
}

ChainOrder::ChainOrder(std::span<const Link> factors, Order order, Wanted wanted,
                       const IsFree& is_free)
    : best_(factors.size(), std::vector<Split>(factors.size())) {
  for (std::size_t last = 1; last < factors.size(); ++last) {
    for (std::size_t first = last; first-- > 0;) {
      const auto run = factors.subspan(first, last - first + 1);
      Split& best = best_[first][last];
      if (order == Order::as_written) {
        const std::size_t left = written_split(run);
        best.middle = first + left - 1;
        best.cost = best_[first][best.middle].cost + best_[best.middle + 1][last].cost +
                    cost_of(run.first(left), run.subspan(left), Wanted::whole);
      } else {
        best =
            cheapest(factors, first, last, run.size() == factors.size() ? wanted : Wanted::whole);
        best.cost = is_free(run) ? Cost{} : best.cost;
      }
    }
  }
}

bool ChainOrder::splits_like(const ChainOrder& other) const {
  const auto in_run = [&](const auto& self, std::size_t first, std::size_t last) -> bool {
    const std::size_t split = middle(first, last);
    return first == last || (split == other.middle(first, last) && self(self, first, split) &&
                             self(self, split + 1, last));
  };
  return in_run(in_run, 0, best_.size() - 1);
}

std::string ChainOrder::brackets(std::span<const Link> factors) const {
  const auto of_run = [&](const auto& self, std::size_t first, std::size_t last) -> std::string {
    if (first == last) {
      const auto is_right_half = [](const Link& link) {
        return link.value.is(Operation::inverse_root) && !link.value.flip().transposed;
      };
      const char* half = is_right_half(factors[first]) ? "b" : "a";
      return text(static_cast<Index>(first) + 1 -
                      std::ranges::count_if(factors.first(first + 1), is_right_half),
                  factors[first].value.is(Operation::inverse_root) ? half : "");
    }
    const std::string both =
        self(self, first, middle(first, last)) + '*' + self(self, middle(first, last) + 1, last);
    return last - first + 1 == factors.size() ? both : '(' + both + ')';
  };
  return of_run(of_run, 0, factors.size() - 1);
}

}  // namespace lazuli::detail
