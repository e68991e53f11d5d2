// The adjoints of Fourier transforms and convolutions.
#include <lazuli/codegen/passes/differentiate/rules.hpp>

namespace lazuli::detail::calculus {
namespace {

Symbol transformed(Transform transform, Symbol x, const Signals& signals) {
  const ElementType complex = complex_type(precision_of(x));
  const bool gives_real = transform == Transform::to_real;
  return x.expr().make({Operation::transform,
                        gives_real ? real_type(complex) : complex,
                        x.rank(),
                        signals.given_by(transform),
                        {gives_real ? cast_to(complex, x) : x.expr()},
                        Spectrum{transform, signals}});
}

// Each bin of a half spectrum stands for its mirror image too, unless it is that itself.
Symbol stands_for_two(Expr bins, const Signals& signals) {
  const Symbol k = positions(bins, signals.axes == Axes::rows ? Dimension::cols : Dimension::rows);
  return k > 0 && 2 * k < signals.length();
}

Symbol upside_down(Symbol taps) {
  return conj(reversed(reversed(taps, Dimension::rows), Dimension::cols));
}

}  // namespace

void through_transform(Backward& back) {
  using enum Transform;
  const Expr x = back.result[0];
  const auto& [transform, signals] = back.result.get<Spectrum>();
  const auto n = static_cast<double>(signals.length());
  const Symbol g = back.whole_adjoint();
  if (transform == to_real) {
    const Symbol bins = (1 / n) * transformed(from_real, g, signals);
    return back.pass(x, where(stands_for_two(x, signals), 2 * bins, bins));
  }
  Symbol share = (1 / n) * transformed(forward, g, signals);
  if (transform == forward) {
    share = conj(transformed(forward, conj(g), signals));
  } else if (transform == from_real) {
    share = n * transformed(to_real, where(stands_for_two(g, signals), 0.5 * g, g), signals);
  }
  back.pass(x, resized(share, x.shape()));
}

void through_shift(Backward& back) {
  back.pass_moved(back.result[0], [&](Symbol g) {
    GraphNode node = back.result.node();
    Transform& way = std::get<Spectrum>(node.parameter).transform;
    way = is_inverse(way) ? Transform::forward : Transform::inverse;
    node.children = {g};
    node.type = g->type;
    node.promise = Promise::none;
    return back.result.make(std::move(node));
  });
}

// Each operand takes the correlation of the adjoint with the other.
void through_convolution(Backward& back) {
  const Expr y = back.result;
  const Symbol g = back.guarded_adjoint();
  for (const std::size_t side : {0, 1}) {
    const Expr other = upside_down(back.guarded_factor(y[1 - side]));
    const Index taps = other.shape().size();
    const Symbol full = y.make({Operation::convolve,
                                product_type(y->type, std::array<Expr, 2>{g, other}),
                                Rank::column,
                                {y.shape().size() + taps - 1, 1},
                                {y.rank() == Rank::row ? g.t() : g, other}});
    const Symbol valid = part(full, Rank::column, {{y[side].shape().size(), 1}, taps - 1});
    back.pass(y[side], oriented(valid, y[side]));
  }
}

void through_plane_convolution(Backward& back) {
  const Expr y = back.result;
  const auto& kept = y.get<Remap>();
  const Shape full = convolving("grad", y[0].shape(), y[1].shape(), Conv::full).shape;
  Symbol g = back.guarded_adjoint();
  if (g.shape() != full) {
    g = remapped(g, Rank::matrix, {full, {-kept.down.offset}, {-kept.across.offset}});
  }
  for (const std::size_t side : {0, 1}) {
    const Expr other = upside_down(back.guarded_factor(y[1 - side]));
    back.pass(y[side], y.make({Operation::convolve2,
                               product_type(y->type, std::array<Expr, 2>{g, other}),
                               Rank::matrix,
                               y[side].shape(),
                               {g, other},
                               convolving("grad", full, other.shape(), Conv::valid)}));
  }
}

}  // namespace lazuli::detail::calculus
