#include "eager_matrix.hpp"

namespace support {

Reference Reference::transpose() const { return lazy().transpose(); }
Reference Reference::adjoint() const { return lazy().adjoint(); }
Reference Reference::conjugate() const { return lazy().conjugate(); }

Reference Reference::cwiseProduct(const Reference& other) const {
  return lazy().cwiseProduct(other);
}

Reference Reference::block(Index i, Index j, Index rows, Index cols) const {
  return lazy().block(i, j, rows, cols);
}

Reference Reference::operator-() const { return -lazy(); }
Reference Reference::operator+(const Reference& other) const { return lazy() + other.lazy(); }
Reference Reference::operator-(const Reference& other) const { return lazy() - other.lazy(); }
Reference Reference::operator*(const Reference& other) const { return lazy() * other.lazy(); }
Reference operator*(Wide factor, const Reference& matrix) { return factor * matrix.lazy(); }
Reference operator*(long double factor, const Reference& matrix) { return factor * matrix.lazy(); }

}  // namespace support
