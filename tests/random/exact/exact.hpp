// lazuli's language once more, in plain Eigen and long double. Beside each element it carries a
// bound on the error that a correct evaluation in the statement's own precision can make.
#pragma once

#include <lazuli/core/element.hpp>
#include <lazuli/core/indexing.hpp>
#include <lazuli/core/sorting.hpp>

#include <complex>
#include <memory>
#include <vector>

namespace exact {

using lazuli::Axis;
using lazuli::Diag;
using lazuli::Direction;
using lazuli::Edge;
using lazuli::Index;
using lazuli::Triangle;
using lazuli::detail::element_type_of;
using lazuli::detail::ElementType;

struct Bounded;

// Masks, indices and literals have no rounding of their own: they take their neighbour's.
inline constexpr ElementType unrounded = ElementType::index;

class Exact {
 public:
  enum class Kind : std::uint8_t { scalar, array, batch };
  using Members = std::vector<std::shared_ptr<const Bounded>>;

  Exact(double literal);
  Exact(Kind kind, ElementType type, Members members);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] Index count() const { return std::ssize(members_); }
  // What is not a batch is shared by all members.
  [[nodiscard]] const Bounded& member(Index k = 0) const;
  [[nodiscard]] bool is_zero_coefficient() const;

  [[nodiscard]] Exact t() const;
  [[nodiscard]] Exact h() const;
  [[nodiscard]] Exact block(Index i, Index j, Index rows, Index cols) const;
  [[nodiscard]] Exact row(Index i) const;
  [[nodiscard]] Exact col(Index j) const;
  [[nodiscard]] Exact diag() const;
  [[nodiscard]] Exact segment(Index first, Index size) const;
  [[nodiscard]] Exact reversed() const;
  [[nodiscard]] Exact rows(const Exact& indices) const;
  [[nodiscard]] Exact cols(const Exact& indices) const;
  Exact operator[](const Exact& indices) const;

 private:
  Kind kind_;
  ElementType type_;
  Members members_;
};

// What eye() is until it meets a matrix.
struct Identity {};
constexpr Identity eye() { return {}; }

// elementwise.cpp. A size of 1 stretches, which is how scalars and each_row broadcast.
Exact operator+(const Exact& a, const Exact& b);
Exact operator+(const Exact& a, Identity identity);
Exact operator-(const Exact& a, const Exact& b);
Exact operator-(const Exact& a);
Exact operator%(const Exact& a, const Exact& b);
Exact operator/(const Exact& a, const Exact& b);
Exact operator>(const Exact& a, const Exact& b);
Exact operator<=(const Exact& a, const Exact& b);
Exact operator&&(const Exact& a, const Exact& b);
Exact operator||(const Exact& a, const Exact& b);
Exact operator!(const Exact& a);
Exact where(const Exact& condition, const Exact& a, const Exact& b);
Exact min(const Exact& a, const Exact& b);
Exact max(const Exact& a, const Exact& b);
Exact clamp(const Exact& a, const Exact& low, const Exact& high);
Exact cast(const Exact& a, ElementType type);

// functions.cpp
Exact conj(const Exact& a);
Exact real(const Exact& a);
Exact imag(const Exact& a);
Exact abs(const Exact& a);
Exact relu(const Exact& a);
Exact floor(const Exact& a);
Exact sign(const Exact& a);
Exact sqrt(const Exact& a);
Exact log(const Exact& a);
Exact tanh(const Exact& a);
Exact erf(const Exact& a);
Exact sigmoid(const Exact& a);
Exact gelu(const Exact& a);
Exact exp(const Exact& a);
Exact sin(const Exact& a);
Exact pow(const Exact& a, int exponent);
Exact excess(const Exact& a, const Exact& b);

// reductions.cpp
Exact sum(const Exact& a);
Exact sum(const Exact& a, Axis axis);
Exact mean(const Exact& a);
Exact mean(const Exact& a, Axis axis);
Exact norm(const Exact& a);
Exact norm(const Exact& a, Axis axis);
Exact min(const Exact& a);
Exact min(const Exact& a, Axis axis);
Exact max(const Exact& a);
Exact max(const Exact& a, Axis axis);
Exact argmax(const Exact& a);
Exact argmax(const Exact& a, Axis axis);
Exact count(const Exact& mask);
Exact count(const Exact& mask, Axis axis);
Exact any_of(const Exact& mask, Axis axis);
Exact dot(const Exact& a, const Exact& b);
Exact trace(const Exact& a);

// shaping.cpp
Exact constant(double value, Index rows, Index cols, ElementType type);
Exact linspace(double first, double last, Index size, ElementType type);
Exact each_row(const Exact& column);
Exact each_col(const Exact& column);
Exact flipud(const Exact& a);
Exact fliplr(const Exact& a);
Exact reshape(const Exact& a, Index rows, Index cols);
Exact hstack(const Exact& a, const Exact& b);
Exact vstack(const Exact& a, const Exact& b);
Exact fftshift(const Exact& a);
Exact ifftshift(const Exact& a);
Exact eval(const Exact& a);

// indexing.cpp
enum class Scattered : std::uint8_t { written, added };
Exact with_rows(const Exact& old, const Exact& indices, const Exact& fresh, Scattered how);
Exact take_along(const Exact& a, const Exact& indices, Axis axis);
Exact sum_by(const Exact& terms, const Exact& labels, Index bins);
Exact bincount(const Exact& labels, Index bins);
Exact roll(const Exact& a, Index down, Index right = 0);
Exact shift(const Exact& column, Index down, Edge edge);
Exact shift(const Exact& a, Index down, Index right, Edge edge);
Exact pad(const Exact& a, Index top, Index bottom, Index left, Index right, Edge edge);
Exact repmat(const Exact& a, Index down, Index across);
Exact kron(const Exact& a, const Exact& b);
Exact sqdist(const Exact& x, const Exact& y);
Exact conv2(const Exact& a, const Exact& h, lazuli::Conv same);
Exact each_member(const Exact& column);
Exact sum(const Exact& batch, lazuli::AcrossMembers axis);

// lines.cpp
Exact cumsum(const Exact& a, Axis axis = lazuli::per_col);
Exact cumprod(const Exact& a, Axis axis = lazuli::per_col);
Exact diff(const Exact& a, Axis axis = lazuli::per_col);
Exact sort(const Exact& a, Axis axis, Direction direction);
Exact argsort(const Exact& a, Axis axis, Direction direction);
Exact quantile(const Exact& a, double q, Axis axis);
Exact var(const Exact& a, Axis axis);
Exact softmax(const Exact& a, Axis axis = lazuli::per_col);
Exact searchsorted(const Exact& sorted, const Exact& v);

inline Exact sort(const Exact& column, Direction direction = lazuli::ascending) {
  return sort(column, lazuli::per_col, direction);
}
inline Exact argsort(const Exact& column, Direction direction) {
  return argsort(column, lazuli::per_col, direction);
}
inline Exact median(const Exact& a, Axis axis) { return quantile(a, 0.5, axis); }

// Of whole lines.
struct TopK {
  Exact values;
};
TopK topk(const Exact& a, Index /*length*/, auto... options) { return {sort(a, options...)}; }

// structure.cpp
Exact diagmat(const Exact& column);
Exact symmat(const Exact& a, Triangle triangle);
Exact hermat(const Exact& a, Triangle triangle);
Exact trimat(const Exact& a, Triangle triangle, Diag diag);
Exact spmat(const Exact& packed, Triangle triangle);
Exact hpmat(const Exact& packed, Triangle triangle);
Exact tpmat(const Exact& packed, Triangle triangle, Diag diag);
Exact sbmat(const Exact& band, Triangle triangle);
Exact hbmat(const Exact& band, Triangle triangle);
Exact tbmat(const Exact& band, Triangle triangle, Diag diag);
Exact gbmat(const Exact& band, Index rows, Index below, Index above);
Exact pack(const Exact& a, Triangle triangle);
// `old` with that triangle of `fresh`, but for a unit diagonal.
Exact with_triangle(const Exact& old, const Exact& fresh, Triangle triangle, Diag diag);

// algebra.cpp
Exact operator*(const Exact& a, const Exact& b);
Exact spd(const Exact& a);
Exact inv(const Exact& a);
Exact solve(const Exact& a, const Exact& b);
Exact det(const Exact& a);
Exact logdet(const Exact& a);

struct Factorised {
  Exact matrix;
  [[nodiscard]] Exact solve(const Exact& b) const { return exact::solve(matrix, b); }
};
inline Factorised lu(const Exact& a) { return {a}; }
inline Factorised qr(const Exact& a) { return {a}; }
inline Factorised chol(const Exact& a) { return {a}; }

struct Eigh {
  Exact values;
};
struct Svd {
  Exact s;
};
Eigh eigh(const Exact& hermitian);
Svd svd(const Exact& a);

// transforms.cpp. A vector is a column.
Exact dft(const Exact& a, Axis axis = lazuli::per_col);
Exact dft(const Exact& a, Index size, Axis axis = lazuli::per_col);
Exact idft(const Exact& a, Axis axis = lazuli::per_col);
Exact rdft(const Exact& a, Axis axis = lazuli::per_col);
Exact irdft(const Exact& bins, Index size, Axis axis = lazuli::per_col);
Exact dft2(const Exact& a);
Exact idft2(const Exact& a);
Exact conv(const Exact& x, const Exact& h);

template <class T>
Exact cast(const Exact& a) {
  return cast(a, element_type_of<T>);
}
template <class T>
Exact zeros(Index rows, Index cols = 1) {
  return constant(0, rows, cols, element_type_of<T>);
}
template <class T>
Exact ones(Index rows, Index cols = 1) {
  return constant(1, rows, cols, element_type_of<T>);
}
template <class T>
Exact eye(Index order) {
  return diagmat(ones<T>(order));
}
template <class T>
Exact linspace(double first, double last, Index size) {
  return linspace(first, last, size, element_type_of<T>);
}

}  // namespace exact
