// Each #if is a test: with that name defined, the compiler's first error has to give the words of
// the comment. With none defined, the file compiles.
#include <lazuli/lazuli.hpp>

using namespace lazuli;

void mistakes([[maybe_unused]] Matrix<float>& A, [[maybe_unused]] const Matrix<double>& D,
              [[maybe_unused]] Vector<float>& x) {
  // clang-format off
#if defined(MIXED_PRECISIONS)  // float and double operands do not mix
  A = A + D;
#elif defined(ASSIGNED_PRECISION)  // float and double operands do not mix
  A = 2 * D;
#elif defined(COMPLEX_TO_REAL)  // a complex result cannot be assigned to real elements
  x = std::complex<float>(0, 1) * x;
#elif defined(COMPLEX_FILL)  // a complex number cannot be assigned to real elements
  x.fill(std::complex<float>(0, 1));
#elif defined(TWO_COLUMNS)  // these ranks have no matrix product
  A = x * x;
#elif defined(COLUMN_TIMES_MATRIX)  // these ranks have no matrix product
  A = x * A;
#elif defined(MATRIX_PLUS_VECTOR)  // needs two matrices, two columns or two rows
  A = A + x;
#elif defined(COLUMN_PLUS_ROW)  // needs two matrices, two columns or two rows
  x = x + x.t();
#elif defined(MATRIX_TO_VECTOR)  // the two sides of this assignment differ in rank
  x = A * A;
#elif defined(READ_ONLY_VIEW)  // this view is read-only
  D.row(0) = D.row(1);
#elif defined(ASSIGNED_FORMULA)  // only an array or a view can be assigned to
  A.t() = A;
#elif defined(DFT_OF_MATRIX)  // dft and idft take a vector
  eval(dft(A)).fill(0);
#elif defined(SPMAT_OF_MATRIX)  // spmat takes a packed vector
  x = spmat(A, upper) * x;
#elif defined(VALUE_OF_VECTOR)  // needs a scalar
  A.fill(x.value());
#endif
  // clang-format on
}
