// Whole numbers wrap when they overflow, and doubles do not. So the same work in double shows it.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

#include <bit>

namespace lazuli::detail {
namespace {

constexpr ElementType whole_type = ElementType::index;
constexpr ElementType shadow_type = ElementType::float64;
constexpr int all_bits = 63;

int bits_in(Index size) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size)));
}

bool is_arithmetic(Expr x) {
  if (x->type != whole_type) {
    return false;
  }
  if (x.is(Operation::reduce) || x.is(Operation::scan)) {
    const Reducer reducer = x.get<Reduction>().reducer;
    return reducer == Reducer::sum || reducer == Reducer::prod;
  }
  if (x.is(Operation::scatter)) {
    return x.get<Picking>().combine != Combine::overwrite;
  }
  return x.is_sum() || is_scaling(x) || x.is(Function::multiply) || x.is(Function::abs);
}

// Of a value whose size does not depend on the elements of its children.
std::optional<int> bits_of_a_source(Expr x) {
  if (x.is(Operation::number)) {
    return x.get<GivenNumber>().bits;
  }
  if (x.is(Operation::constant)) {
    return bits_in(std::llround(std::abs(x.get<double>())));
  }
  if (x.is(Operation::generate) && x.get<Generator>() == Generator::position) {
    return bits_in(x.shape().size());
  }
  return x.is(Operation::search) ? std::optional(bits_in(x[1].shape().size())) : std::nullopt;
}

Expr in_double(Expr x) {
  GraphNode node = x.node();
  node.type = node.working = shadow_type;
  for (std::size_t k = 0; k < node.children.size(); ++k) {
    const bool is_index = x.is(Operation::scatter) && k == 1;
    node.children[k] = is_index ? x[k] : cast_to(shadow_type, x[k]);
  }
  return x.make(std::move(node));
}

// A result that has wrapped is out by 2^64 or more, and the shadow only by its rounding.
Expr has_wrapped(Expr result, Expr shadow) {
  const Expr error = applied(Function::subtract, shadow_type, {shadow, result});
  const Expr is_near = applied(
      Function::less, shadow_type,
      {applied(Function::abs, shadow_type, {error}), scalar_beside(result, 0x1p62, shadow_type)});
  return applied(Function::logical_not, ElementType::boolean, {is_near});
}

Expr either(std::optional<Expr> a, Expr b) {
  return a ? applied(Function::logical_or, ElementType::boolean, {*a, b}) : b;
}

Expr guarded(Expr x, Expr faults) {
  const Expr count = reduced_to_a_scalar(cast_to(whole_type, faults),
                                         {Reducer::max, ReduceTo::scalar, {Routine::check}});
  return x.make({Operation::apply,
                 x->type,
                 x.rank(),
                 x.shape(),
                 {x, stored_node(count, whole_type)},
                 Function::unless_overflow,
                 computed_type(x->type)});
}

Expr with_sign(Function side, Expr terms) {
  return applied(side, whole_type, {terms, scalar_beside(terms, 0, whole_type)});
}

// Every running sum lies between the sum of the negative terms and that of the positive ones. Those
// take one more read of the terms, where the shadow of a scan would take several passes.
Expr with_guarded_terms(Expr scan) {
  const Reduction lines = scan.get<Reduction>();
  const Shape shape = scan->shape;
  const Shape sums{lines.to == ReduceTo::per_row ? shape.rows : shape.cols, 1, shape.count};
  std::optional<Expr> faults;
  for (const Function side : {Function::min, Function::max}) {
    const Expr sum = reduction_of({with_sign(side, scan[0])}, lines, whole_type,
                                  scan.rank() == Rank::batch ? Rank::batch : Rank::column, sums);
    faults = either(faults, has_wrapped(sum, in_double(sum)));
  }
  return scan.with_children({guarded(scan[0], faults.value())});
}

// Small terms can only overflow an element that is near an end of the range. Looking at just the
// elements that are named keeps the work independent of the size of the target.
Expr with_guarded_targets(Expr scatter) {
  Picking named = scatter.get<Picking>();
  named.indices = Indices::trusted;
  named.combine = Combine::overwrite;
  const Expr indices = scatter[1].flipped({.transposed = named.dimension == Dimension::cols});
  const Expr old = scatter.make(
      {Operation::pick, whole_type, scatter.rank(), named.shape, {scatter[0], indices}, named});
  std::optional<Expr> faults;
  for (const Function side : {Function::min, Function::max}) {
    const Expr total =
        reduced_to_a_scalar(with_sign(side, scatter[2]), {Reducer::sum, ReduceTo::scalar});
    const Expr furthest = applied(Function::add, whole_type, {old, total});
    faults = either(faults, has_wrapped(furthest, in_double(furthest)));
  }
  return scatter.with_children({scatter[0], scatter[1], guarded(scatter[2], faults.value())});
}

}  // namespace

int Overflows::bits_of(Expr x) {
  x = x.unflipped();
  return remembered(bits_, x, [&] { return std::min(bits_before_wrapping(x), all_bits); });
}

int Overflows::bits_before_wrapping(Expr x) {
  if (x->type != whole_type) {
    return x->type == ElementType::boolean ? 1 : all_bits;
  }
  if (const std::optional<int> own = bits_of_a_source(x)) {
    return *own;
  }
  if (x.is(Function::mod)) {
    return bits_of(x[1]);
  }
  if (x.is(Function::multiply) || x.is(Function::scale)) {
    return bits_of(x[0]) + bits_of(x[1]);
  }
  if (x.is(Operation::scatter)) {
    return std::max(bits_of(x[0]), bits_of(x[2]) + bits_in(x[1].shape().size())) + 1;
  }
  if (x.is(Operation::reduce) || x.is(Operation::scan)) {
    const Reducer reducer = x.get<Reduction>().reducer;
    const int of_count = bits_in(x[0].shape().size());
    if (reducer == Reducer::prod) {
      return x[0]->type == ElementType::boolean ? 1 : all_bits;
    }
    return finds_position(reducer) ? of_count
                                   : bits_of(x[0]) + (reducer == Reducer::sum ? of_count : 0);
  }
  const bool keeps_range = x.is(Role::pointwise) || x.is(Role::view) || x.is(Operation::remap) ||
                           (x.is(Operation::generate) && x.get<Generator>() == Generator::constant);
  int widest = keeps_range ? 0 : all_bits;
  for (const Expr child : x->children) {
    widest = std::max(widest, bits_of(child));
  }
  return widest + (x.is_sum() ? 1 : 0);
}

std::optional<Expr> Overflows::guard(Expr x) {
  const bool is_at_risk = is_arithmetic(x) && bits_before_wrapping(x) >= all_bits;
  if (x.is(Function::where) || (x.is(Operation::apply) && x->type == whole_type)) {
    return guard_elementwise(x, is_at_risk);
  }
  if (!is_at_risk) {
    return std::nullopt;
  }
  if (x.is(Operation::scan) && x.get<Reduction>().reducer == Reducer::sum) {
    return with_guarded_terms(x);
  }
  if (x.is(Operation::scatter) && bits_of(x[2]) + bits_in(x[2].shape().size()) < all_bits &&
      x[2].shape().size() < x.shape().size() / 16) {
    return with_guarded_targets(x);
  }
  const Expr result = stored_node(x, whole_type);
  return guarded(result, has_wrapped(result, in_double(x)));
}

Expr Overflows::without_checks(Expr x, std::optional<Expr>& faults) const {
  if (const auto known = faults_.find(x); known != faults_.end()) {
    faults = either(faults, known->second);
    return x[0];
  }
  // Those in whole numbers have risen to the roots of their formulas already.
  const bool may_have_more = x.is(Role::pointwise) && !x.is(Function::unless_overflow) &&
                             (x->type != whole_type || x.is(Operation::cast)) && !faults_.empty();
  return may_have_more ? map_children(x, [&](Expr child) { return without_checks(child, faults); })
                       : x;
}

// A formula gets one check, at its root, so it takes over those of its operands.
std::optional<Expr> Overflows::guard_elementwise(Expr x, bool is_at_risk) {
  std::vector<std::optional<Expr>> inner;
  x = map_children(x, [&](Expr child) { return without_checks(child, inner.emplace_back()); });
  std::optional<Expr> faults;
  for (std::size_t k = 0; k < inner.size(); ++k) {
    if (std::optional<Expr> own = inner[k]) {
      if (x.is(Function::where) && k > 0) {
        const Expr never = scalar_beside(x, 0, ElementType::boolean);
        own = applied(
            Function::where, ElementType::boolean,
            {cast_to(ElementType::boolean, x[0]), k == 1 ? *own : never, k == 1 ? never : *own});
      }
      faults = either(faults, *own);
    }
  }
  if (is_at_risk) {
    faults = either(faults, has_wrapped(x, in_double(x)));
  }
  return faults ? std::optional(faults_.emplace(guarded(x, *faults), *faults).first->first)
                : std::nullopt;
}

}  // namespace lazuli::detail
