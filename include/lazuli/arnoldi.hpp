// An orthonormal basis V of a Krylov space of A, and the projection H with A*V = V*H, where V has
// one more column on the right.
#pragma once

#include <lazuli/capture.hpp>
#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/generators.hpp>
#include <lazuli/lazy/reductions.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/scalar.hpp>
#include <lazuli/vector.hpp>

#include <functional>
#include <map>

namespace lazuli::detail {

template <FloatingElement T>
class Arnoldi {
 public:
  using Operator = std::function<Vector<T>(const VectorView<const T>&)>;

  // So many steps are one graph.
  static constexpr Index stride = 5;

  // Its vectors have the size and the placement of `like`.
  Arnoldi(Operator multiply, const Vector<T>& like, Index most_steps)
      : multiply_(std::move(multiply)),
        order_(like.size()),
        vectors_(padded_order(like), most_steps + 1, like.region().placement()),
        projection_(most_steps + 1, most_steps),
        noise_(order_ + 4 * most_steps, like.region().placement()) {
    draw_noise();
  }

  [[nodiscard]] MatrixView<T> basis(Index size) { return vectors_.block(0, 0, order_, size); }
  [[nodiscard]] VectorView<T> vector(Index j) { return basis(j + 1).col(j); }
  [[nodiscard]] Matrix<T>& projection() { return projection_; }

  // H after so many steps. It waits for them.
  [[nodiscard]] Matrix<T> projection_on_host(Index steps) const {
    return projection_.to(Device::cpu()).block(0, 0, steps + 1, steps);
  }

  // Queues the steps that make the columns after `first`, up to `last`.
  void extend(Index first, Index last) {
    for (Index end = 0; first < last; first = end) {
      end = std::min(last, (first / stride + 1) * stride);
      if (!graphs_.contains({first, end})) {
        graphs_.emplace(std::pair{first, end}, capture([&] {
                          for (Index j = first; j < end; ++j) {
                            step(j);
                          }
                        }));
      }
      graphs_.at({first, end})();
    }
  }

  // Each restart needs new noise, since the basis may now hold the old.
  void draw_noise() { noise_ = randn<T>(noise_.size(), Seed{++draws_}); }

  // Makes column j a random direction that is orthogonal to those before it.
  void turn_aside(Index j) {
    Vector<T> w = noise_.segment(0, order_);
    for (int pass = 0; pass < 2; ++pass) {
      w -= basis(j) * eval(basis(j).h() * w);
    }
    vector(j) = w / norm(w);
    draw_noise();
  }

 private:
  using R = Real<T>;

  // So that every column is aligned, unless that would deal the rows out in other runs.
  static Index padded_order(const Vector<T>& like) {
    return like.region().split() != nullptr ? like.size() : (like.size() + 3) / 4 * 4;
  }

  // Gram and Schmidt's method, twice. If nothing but rounding errors is left after the first, the
  // space is invariant, and noise takes the basis out of it.
  void step(Index j) {
    const MatrixView<T> known = basis(j + 1);
    const Vector<T> w = eval(multiply_(vector(j)));
    const Vector<T> h = eval(known.h() * w);
    const Vector<T> rest = eval(w - known * h);
    const Scalar<bool> is_new = norm(rest) > 16 * std::numeric_limits<R>::epsilon() * norm(h);
    const Vector<T> u = eval(where(is_new, rest, noise_.segment(4 * j, order_)));
    const Vector<T> correction = eval(known.h() * u);
    const Vector<T> next = eval(u - known * correction);
    const Scalar<R> length = norm(next);
    projection_.col(j).segment(0, j + 1) = h + where(is_new, correction, 0);
    projection_.set(j + 1, j, where(is_new, length, 0));
    vector(j + 1) = where(length > 0, next / length, 0);
  }

  Operator multiply_;
  Index order_;
  Matrix<T> vectors_;
  Matrix<T> projection_;
  Vector<T> noise_;
  unsigned draws_ = 0;
  std::map<std::pair<Index, Index>, lazuli::Graph> graphs_;
};

}  // namespace lazuli::detail
