#include "spectra.hpp"

namespace support {

// Gram-Schmidt, twice.
Reference orthonormal(Index rows, Index cols, bool is_complex) {
  Reference q = is_complex ? fractions<cdouble>(rows, cols) : fractions<double>(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    Reference column = q.col(j);
    const Reference before = q.block(0, 0, rows, j);
    for (int round = 0; round < 2; ++round) {
      column = column - before * (before.adjoint() * column);
    }
    q.lazy().col(j) = 1 / std::sqrt((column.adjoint() * column)(0, 0).real()) * column;
  }
  return q;
}

std::vector<std::vector<long double>> spectra_down_to(long double least, Index count) {
  std::vector spectra(4, std::vector<long double>(count, 1));
  for (Index k = 1; k < count; ++k) {
    spectra[0][k] =
        std::pow(least, static_cast<long double>(k) / static_cast<long double>(count - 1));
    spectra[1][k] = k == count - 1 ? least : 1;
    spectra[2][k] = least;
  }
  return spectra;
}

Reference column_of(const std::vector<long double>& values) {
  Reference column(std::ssize(values), 1);
  std::ranges::copy(values, column.data());
  return column;
}

Reference diagonal_of(const Reference& column) { return column.lazy().col(0).asDiagonal(); }

}  // namespace support
