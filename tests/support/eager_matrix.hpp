// An Eigen matrix of complex long doubles, whose everyday operations are compiled once. As
// expression templates, they take half of the time to build the tests.
#pragma once

#include <Eigen/Core>

#include <complex>

namespace support {

using Wide = std::complex<long double>;

class Reference : public Eigen::MatrixX<Wide> {
 public:
  using Lazy = Eigen::MatrixX<Wide>;
  using Lazy::Lazy;

  Reference() = default;
  Reference(const Reference&) = default;
  Reference(Reference&&) = default;
  ~Reference() = default;
  // Not to a temporary: a part is a copy, and is written through lazy().
  Reference& operator=(const Reference&) & = default;
  Reference& operator=(Reference&&) & = default;

  [[nodiscard]] Lazy& lazy() { return *this; }
  [[nodiscard]] const Lazy& lazy() const { return *this; }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): they replace the lazy ones
  [[nodiscard]] Reference transpose() const;
  [[nodiscard]] Reference adjoint() const;
  [[nodiscard]] Reference conjugate() const;
  [[nodiscard]] Reference cwiseProduct(const Reference& other) const;
  [[nodiscard]] Reference block(Index i, Index j, Index rows, Index cols) const;
  [[nodiscard]] Reference row(Index i) const { return block(i, 0, 1, cols()); }
  [[nodiscard]] Reference col(Index j) const { return block(0, j, rows(), 1); }

  Reference operator-() const;
  Reference operator+(const Reference& other) const;
  Reference operator-(const Reference& other) const;
  Reference operator*(const Reference& other) const;
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)
  friend Reference operator*(Wide factor, const Reference& matrix);
  friend Reference operator*(long double factor, const Reference& matrix);
};

}  // namespace support
