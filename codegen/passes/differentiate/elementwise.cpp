// The slopes of element functions, the built-in ones and the user's.
#include <lazuli/codegen/passes/differentiate/rules.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <numbers>

namespace lazuli::detail::calculus {
namespace {

using std::numbers::ln2;
using std::numbers::log10e;
using std::numbers::log2e;

// As the function takes it, but a condition stays what it is.
Symbol operand_of(Expr y, std::size_t k) {
  const Expr own = y[std::min(k, y->children.size() - 1)];
  const bool is_condition = y.is(Function::where) && k == 0;
  return is_condition || precision_of(own) == precision_of(y)
             ? own
             : cast_to(in_precision(precision_of(y), own->type), own);
}

Symbol imaginary_unit(Expr y) { return from_parts(0, scalar_beside(y, 1, precision_of(y))); }

// The terms in which functions.cuh writes its slopes. Of a real function of a complex z, the slope
// is twice the derivative by z with conj(z) held fixed.
struct Slopes {
  Symbol y;
  Symbol a = operand_of(y, 0);
  Symbol b = operand_of(y, 1);
  Symbol c = operand_of(y, 2);
  Symbol i = imaginary_unit(y);

  [[nodiscard]] std::vector<Operand> all() const {
    switch (y.expr().get<Function>()) {
#define LAZULI_LIST(...) {__VA_ARGS__}
#define LAZULI_CASE(name, operands, domain, yield, slopes, ...) \
  case Function::name:                                          \
    return LAZULI_LIST slopes;
      LAZULI_ELEMENT_FUNCTIONS(LAZULI_CASE)  // NOLINT(bugprone-branch-clone)
#undef LAZULI_CASE
#undef LAZULI_LIST
    }
    return {};
  }

  static Symbol direction(Symbol z) { return is_complex(z->type) ? share_of(z, abs(z)) : sign(z); }
  static Symbol bell(Symbol x) { return 2 * std::numbers::inv_sqrtpi * exp(-(x * x)); }

  [[nodiscard]] Symbol of_angle(Symbol other) const {
    return share_of(share_of(other, hypot(a, b)), hypot(a, b));
  }

  [[nodiscard]] Symbol by_base() const {
    const double simple = b.expr().is(Operation::number)
                              ? b.expr().get<GivenNumber>().simple_exponent.value_or(0)
                              : 0;
    if (simple == 3) {
      return 3 * (a * a);
    }
    if (simple == 0.5) {
      return 0.5 / y;
    }
    return simple == -1 ? -(y * y) : b * pow(a, where(a == 0 && b == 0, 0, b - 1));
  }

  [[nodiscard]] Symbol by_exponent() const {
    return y * log(cast_to(computed_type(y->type), where(a == 0, 1, a)));
  }

  // Further out it is 0 or 1, and the cube could overflow.
  [[nodiscard]] Symbol of_gelu() const {
    const Symbol x = clamp(a, -30, 30);
    const Symbol u = device::gelu_slope * (x + device::gelu_cubic * (x * x * x));
    const Symbol rise = device::gelu_slope * (1 + 3 * device::gelu_cubic * (x * x));
    return sigmoid(u) * (1 + x * sigmoid(-u) * rise);
  }
};

// It puts the operands of a call in place of the placeholders.
class UserSlopes final : public SlopeReader {
 public:
  explicit UserSlopes(Expr call) : call_(call) {}

  void read(const Formula& slope) override { all.emplace_back(value_of(slope.tree.root, slope)); }

  std::vector<Operand> all;

 private:
  [[nodiscard]] Symbol value_of(NodeId id, const Formula& slope) const {
    const TreeNode& node = slope.tree[id];
    if (node.child_count == 0) {
      const auto number = std::get<Number>(slope.arguments[node.slot]);
      return node.operation == Operation::placeholder
                 ? operand_of(call_, static_cast<std::size_t>(number.real()))
                       .expr()
                       .flipped(node.flip)
                 : scalar_beside(call_, number.real(), precision_of(call_));
    }
    std::vector<Operand> operands;
    for (const NodeId child : node.children()) {
      operands.emplace_back(value_of(child, slope));
    }
    // The product of two scalars may now be one of two arrays.
    const Symbol value =
        node.is(Function::scale) ? operands[0] * operands[1] : elementwise(node.function, operands);
    return value.expr().flipped(node.flip);
  }

  Expr call_;
};

// sum(g % conj(m)), if g is made of products. Then sum((a*b) % conj(m)) = sum(a % conj(m*b')), in
// which m keeps its structure.
std::optional<Symbol> paired_by_factors(Expr g, Symbol m) {
  if (g.is(Operation::product) && g->children.size() == 2 && g[0].shape().cols < g.shape().cols) {
    return reduced(Reducer::sum, g[0] * conj(oriented(product(m, Symbol(g[1]).h()), g[0])),
                   ReduceTo::scalar);
  }
  std::vector<Operand> operands;
  for (const Expr child : linear_operands(g).empty() ? std::vector<Expr>{} : g->children) {
    const auto paired = child.rank() == Rank::scalar ? Symbol(child) : paired_by_factors(child, m);
    if (!paired) {
      return std::nullopt;
    }
    operands.emplace_back(*paired);
  }
  return operands.empty() ? std::nullopt : std::optional(elementwise(g.get<Function>(), operands));
}

// An operand that the result repeats takes the sum.
void pass_repeated(Backward& back, Expr operand, const Adjoint& share) {
  const auto total = [&](Symbol terms) -> Symbol {
    if (operand.rank() == Rank::scalar) {
      return reduced_to_a_scalar(terms, {Reducer::sum, ReduceTo::scalar});
    }
    const Shape members{operand.shape().size(), terms.shape().count};
    return reduced(Reducer::sum, in_shape(terms, Rank::matrix, members), ReduceTo::per_row);
  };
  back.pass(operand, operand.rank() == back.result.rank()
                         ? share
                         : share.moved(back.result, total, Gaps::none));
}

void pass_with_slope(Backward& back, Expr operand, const Operand& slope) {
  const Expr y = back.result;
  const bool scales_a_matrix = operand.rank() == Rank::scalar && y.rank() == Rank::matrix &&
                               slope.value && slope.value->rank() == Rank::matrix &&
                               !back.adjoint.usage;
  if (const auto paired =
          scales_a_matrix ? paired_by_factors(back.adjoint.value, *slope.value) : std::nullopt) {
    return back.pass(operand, *paired);
  }
  Adjoint share =
      back.adjoint.chained(slope, y.is(Function::where) ? Gaps::unchosen : Gaps::unpicked);
  // A Scalar of 0 drops its term.
  if (y.is(Function::scale) && operand == y[1] && operand.rank() != Rank::scalar &&
      !is_number(y[0])) {
    share = share.within(Symbol(y[0]) != 0, Gaps::unpicked);
  }
  pass_repeated(back, operand, share);
}

void pass_with_slopes(Backward& back, const std::vector<Operand>& slopes) {
  for (std::size_t k = 0; k < slopes.size(); ++k) {
    if (back.varies(back.result[k]) && (slopes[k].value || slopes[k].literal != 0)) {
      pass_with_slope(back, back.result[k], slopes[k]);
    }
  }
}

// Unlike a size, its square is smooth at 0.
void through_square(Backward& back, Expr root) {
  if (root.is(Operation::reduce) && root.get<Reduction>().reducer == Reducer::norm) {
    const Symbol size = abs(root[0]);
    const Expr squares = reduced(Reducer::sum, size * size, root.get<Reduction>().to);
    return back.pass(squares.flipped(root.flip()), back.adjoint);
  }
  const bool is_size = root.is(Function::abs) || root.is(Function::fabs);
  const Expr base = is_size ? root[0] : root;
  back.pass(base, back.adjoint.chained(2 * (is_size ? conj(base) : Symbol(base))));
}

}  // namespace

void through_function(Backward& back) {
  const Expr y = back.result;
  if (const std::optional<Expr> root = root_of_square(y)) {
    return through_square(back, *root);
  }
  if (y.is(Function::scale) && is_given_zero(y[0])) {
    return;  // the term is dropped, whatever it holds
  }
  pass_with_slopes(back, Slopes{y}.all());
}

void through_call(Backward& back) {
  const UserFunction& function = *back.result.get<const UserFunction*>();
  UserSlopes slopes(back.result);
  function.show_slopes(slopes);
  if (slopes.all.empty()) {
    throw Error(text("[grad] the function ", function.entry.name,
                     " has no derivative: give it one with LAZULI_DERIVATIVE"));
  }
  pass_with_slopes(back, slopes.all);
}

}  // namespace lazuli::detail::calculus
