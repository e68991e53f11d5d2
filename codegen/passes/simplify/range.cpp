#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>
#include <lazuli/codegen/target/costs.hpp>

namespace lazuli::detail {
namespace {

// A scaled copy of it would have to be dense.
bool cannot_be_scaled(Expr x) { return is_mostly_zeros(x) || kind_of(x) == FactorKind::inverse; }

bool has_structure(Expr x) {
  return x.is(Operation::wrap) || x.is(Operation::batch_inverse) || cannot_be_scaled(x);
}

Expr largest_of(Expr x) { return reduced_to_a_scalar(x, {Reducer::max, ReduceTo::scalar}); }

// The way from a product to one use of a value in it, which may have other uses too.
using Path = std::vector<std::size_t>;

struct Occurrence {
  Expr value;
  Path path;
};

Expr replaced(Expr x, std::span<const std::size_t> path, Expr by) {
  if (path.empty()) {
    return by;
  }
  std::vector<Expr> children = x->children;
  children[path.front()] = replaced(children[path.front()], path.subspan(1), by);
  return x.promised(Promise::none).with_children(std::move(children));
}

// The scalings and the factors of a product, innermost first.
struct Spine {
  std::vector<Occurrence> scalings;
  std::vector<Occurrence> factors;

  explicit Spine(Expr x, const Path& path = {}) { walk(x, path); }

  void walk(Expr x, const Path& path) {
    if (!is_scaling(x) && !x.is(Operation::product)) {
      return factors.push_back({x, path});
    }
    for (std::size_t k = x.is(Function::scale) ? 1 : 0; k < x->children.size(); ++k) {
      Path longer = path;
      longer.push_back(k);
      walk(x[k], longer);
    }
    if (x.is(Function::scale)) {
      scalings.push_back({x, path});
    }
  }

  [[nodiscard]] bool has_rival_coefficients() const {
    const auto is_risky = [](const Occurrence& scaling) {
      return risky_coefficient(scaling.value).has_value();
    };
    return factors.size() > 2 && std::ranges::count_if(scalings, is_risky) > 1;
  }

  [[nodiscard]] std::optional<Occurrence> smallest_outside(const Path& path) const {
    std::vector<Occurrence> others;
    std::vector<Expr> values;
    for (const Occurrence& factor : factors) {
      if (std::ranges::mismatch(path, factor.path).in1 != path.end()) {
        values.push_back(others.emplace_back(factor).value);
      }
    }
    const auto position = smallest_dense(values);
    return position ? std::optional(others[*position]) : std::nullopt;
  }
};

// A coefficient that stands on a factor of a product, or on some of its factors. `whole` is the
// product, or the node that takes its diagonal, and the paths start there.
class InnerCoefficient {
 public:
  InnerCoefficient(Expr whole, Occurrence scaling) : whole_(whole), scaling_(std::move(scaling)) {}

  [[nodiscard]] std::optional<Expr> settled(Expr product, const Spine& spine, Order order) const {
    const bool is_known = is_number(coefficient_);
    // Products of float16 are summed in float, but a longer chain stores one as float16 again.
    const bool may_move =
        is_narrow() ? spine.factors.size() == 2 : is_known && term_of(product).merged;
    if (order == Order::cheapest && may_move) {
      return std::nullopt;
    }
    const Expr scaled = core_of(scaling_.value);
    // If two factors both gave their coefficients away, their product could overflow. So one that
    // can be scaled keeps its own.
    const bool may_share =
        !is_narrow() && (cannot_be_scaled(scaled) || !spine.has_rival_coefficients());
    const std::optional<Occurrence> other = spine.smallest_outside(scaling_.path);
    if (may_share && has_structure(scaled)) {
      return other ? std::optional(shared(*other)) : std::nullopt;
    }
    if (is_known || order == Order::as_written) {
      return pinned();
    }
    // A matrix that meets a vector is scaled as it is read, and any other has to be copied. The
    // copy is avoided only with two factors, since in a longer chain it could first meet a third
    // one.
    const bool is_dear = other && (is_product_term(scaled) ||
                                   (product.rank() == Rank::matrix && spine.factors.size() == 2 &&
                                    scaled.shape().size() > 2 * other->value.shape().size()));
    return may_share && is_dear ? shared(*other) : with_binade_pinned();
  }

  // A product of batches multiplies its factors as they are written. So there a coefficient is
  // taken outside, where that is safe or where it hides a structure.
  [[nodiscard]] std::optional<Expr> settled_in_batch(const Occurrence& other, Order order) const {
    const bool is_ordinary = !risky_coefficient(scaling_.value);
    const bool hides_structure = has_structure(core_of(scaling_.value));
    if (is_narrow() || (!hides_structure && (!is_ordinary || order != Order::cheapest))) {
      return std::nullopt;
    }
    return is_ordinary || !smallest_dense({&other.value, 1}) ? moved_outside(coefficient_, whole_)
                                                             : shared(other);
  }

 private:
  [[nodiscard]] bool is_narrow() const { return precision_ == ElementType::float16; }

  [[nodiscard]] Expr apply(Function function, std::vector<Expr> operands) const {
    return applied(function, precision_, std::move(operands));
  }

  [[nodiscard]] Expr moved_outside(Expr coefficient, Expr whole) const {
    return apply(Function::scale, {coefficient, replaced(whole, scaling_.path, scaling_.value[1])});
  }

  // An elementwise product is a factor like any other, so nothing moves this one.
  [[nodiscard]] Expr with_factor_times(Expr number) const {
    return replaced(whole_, scaling_.path, apply(Function::multiply, {number, scaling_.value[1]}));
  }

  // A Scalar of 0 still has to drop the term.
  [[nodiscard]] Expr pinned() const {
    const Expr whole = with_factor_times(coefficient_);
    return is_number(coefficient_)
               ? whole
               : apply(Function::scale, {cast_to(ElementType::boolean, coefficient_), whole});
  }

  // Only its power of two stays, which rounds nothing. So s*X.t()*X is still exactly symmetric.
  [[nodiscard]] Expr with_binade_pinned() const {
    const Expr binade = apply(Function::binade, {apply(Function::abs, {coefficient_})});
    return apply(Function::scale,
                 {apply(Function::divide, {coefficient_, binade}), with_factor_times(binade)});
  }

  [[nodiscard]] Expr shared(const Occurrence& factor) const {
    const Shares shares = shared_with(factor.value, scaling_.value);
    return moved_outside(shares.coefficient, replaced(whole_, factor.path, shares.factor));
  }

  Expr whole_;
  Occurrence scaling_;
  Expr coefficient_ = scaling_.value[0];
  ElementType precision_ = real_type(whole_->type);
};

// How many of its bands, sparse matrices and inverses would hand a coefficient to a dense factor.
Index handed_on_in(Expr x) {
  return std::ranges::count_if(Spine(x).scalings, [](const Occurrence& scaling) {
    return risky_coefficient(scaling.value) && cannot_be_scaled(core_of(scaling.value));
  });
}

// One dense factor cannot make room for two of them. So (sS)(tT)x = (sS)((tT)x), and the inner
// product is stored, with its coefficient applied.
std::optional<Expr> one_at_a_time(Expr product) {
  if (product->children.size() != 2 || handed_on_in(product) < 2) {
    return std::nullopt;
  }
  const auto times = [&](Expr a, Expr b) {
    return product_of(Operation::product, product->type, {a, b}, Brackets{{0}});
  };
  const auto has_dense_factor = [](Expr x) {
    return !std::ranges::all_of(Spine(x).factors, cannot_be_scaled, &Occurrence::value);
  };
  for (const std::size_t side : {0, 1}) {
    const Expr own = product[side];
    const Expr other = product[1 - side];
    if (handed_on_in(own) > 0 && has_dense_factor(own)) {
      return replaced(product, {&side, 1}, stored_node(own, computed_type(own->type)));
    }
    if (handed_on_in(own) > 1 && own.is(Operation::product) && own->children.size() == 2 &&
        has_dense_factor(other)) {
      return side == 0 ? times(own[0], times(own[1], other)) : times(times(other, own[0]), own[1]);
    }
  }
  return std::nullopt;
}

std::optional<Expr> batch_kept_in_range(Expr product, Order order) {
  for (const std::size_t side : {0, 1}) {
    const Occurrence factor{product[side], {side}};
    if (factor.value.is(Function::negate)) {
      return applied(Function::negate, product->type,
                     {replaced(product, factor.path, factor.value[0])});
    }
    if (factor.value.is(Function::scale)) {
      if (auto settled = InnerCoefficient(product, factor)
                             .settled_in_batch({product[1 - side], {1 - side}}, order)) {
        return settled;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Expr> kept_in_range(Expr x, Order order) {
  if (x.is(Operation::batch_product)) {
    return batch_kept_in_range(x, order);
  }
  const Expr product = x.is(Operation::product_diagonal) ? x[0] : x;
  if (!product.is(Operation::product)) {
    return std::nullopt;
  }
  if (auto in_turn = product == x ? one_at_a_time(product) : std::nullopt) {
    return in_turn;
  }
  const Spine spine(product, product == x ? Path{} : Path{0});
  for (const Occurrence& scaling : spine.scalings) {
    if (auto settled = InnerCoefficient(x, scaling).settled(product, spine, order)) {
      return settled;
    }
  }
  return std::nullopt;
}

std::optional<Expr> risky_coefficient(Expr x) {
  const std::optional<Expr> coefficient = coefficient_of(x);
  // The plan cache does not know the size of a number that has been pinned.
  const bool is_safe =
      !coefficient || (!x.is(Function::multiply) && is_ordinary_number(*coefficient));
  return is_safe ? std::nullopt : coefficient;
}

std::optional<std::size_t> smallest_dense(std::span<const Expr> factors) {
  std::optional<std::size_t> best;
  for (std::size_t k = 0; k < factors.size(); ++k) {
    const Expr core = core_of(factors[k]);
    if (!has_structure(core) && !is_diagonal(kind_of(core)) &&
        (!best || core.shape().size() < factors[*best].shape().size())) {
      best = k;
    }
  }
  return best;
}

Shares shared_with(Expr factor, Expr scaling) {
  const bool divides = scaling.is(Function::divide);
  const Expr coefficient = coefficient_of(scaling).value();
  const auto apply = [&](Function function, std::vector<Expr> operands) {
    return applied(function, is_integer(scaling->type) ? factor->type : scaling->type,
                   std::move(operands));
  };
  const Expr share =
      apply(divides ? Function::divisor_share : Function::early_share,
            {apply(Function::abs, {coefficient}), largest_of(apply(Function::abs, {factor}))});
  return {apply(Function::multiply, {share, factor}),
          apply(divides ? Function::multiply : Function::divide, {coefficient, share})};
}

}  // namespace lazuli::detail
