// Each #if is a test: with that name defined, the compiler's first error has to give the words of
// the comment, in under 25 lines. With none defined, the file compiles.
#if defined(VIEW_OF_EIGEN_TEMPORARY) || defined(VIEW_OF_EIGEN_FORMULA)
#include <lazuli/eigen.hpp>
#else
#include <lazuli/lazuli.hpp>
#endif

using namespace lazuli;

// clang-format off
#if defined(FUNCTION_NAMES_VARIABLE)  // may name only its parameters, literals and built-in functions
constexpr float slope = 2;
LAZULI_FUNCTION(line, (a), slope * a)
#elif defined(FUNCTION_NAMES_MACRO)  // may name only its parameters, literals and built-in functions
LAZULI_FUNCTION(turn, (a), M_PI * a)
#endif
// clang-format on
LAZULI_FUNCTION(twice, (a), 2 * a)  // NOLINT(misc-use-internal-linkage): it would then be unused

// NOLINTNEXTLINE(misc-use-internal-linkage): it would then be unused
void mistakes([[maybe_unused]] Matrix<float>& A, [[maybe_unused]] const Matrix<double>& D,
              [[maybe_unused]] Vector<float>& x) {
  // clang-format off
#if defined(MIXED_PRECISIONS)  // two precisions do not mix
  A = A + D;
#elif defined(ASSIGNED_PRECISION)  // two precisions do not mix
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
#elif defined(DFT_OF_MATRIX)  // a matrix needs an axis
  eval(dft(A)).fill(0);
#elif defined(CUMSUM_OF_MATRIX)  // a matrix and an axis
  A = cumsum(A);
#elif defined(DIFF_OF_MATRIX)  // a matrix and an axis
  A = diff(A);
#elif defined(SORT_OF_MATRIX)  // a matrix and an axis
  A = sort(A);
#elif defined(SORT_OF_COMPLEX)  // this needs real elements
  x = real(sort(dft(x)));
#elif defined(FLOAT_INDICES)  // indices are a column of Index
  x = x[x];
#elif defined(INDEX_OF_MATRIX)  // write rows(idx) or cols(idx)
  A = A[Vector<Index>(2)];
#elif defined(ROLL_OF_MATRIX)  // a matrix moves two ways
  A = roll(A, 1);
#elif defined(RDFT_OF_COMPLEX)  // rdft takes real elements
  eval(rdft(dft(x))).fill(0);
#elif defined(IRDFT_WITHOUT_LENGTH)  // irdft needs the signal's length
  x = irdft(x);
#elif defined(SPMAT_OF_MATRIX)  // take a packed vector
  x = spmat(A, upper) * x;
#elif defined(VALUE_OF_VECTOR)  // needs a scalar
  A.fill(x.value());
#elif defined(FUNCTION_OPERANDS)  // takes another number of operands
  x = twice(x, x);
#elif defined(HALF_WITH_FLOAT)  // two precisions do not mix
  x = x + cast<float16>(x);
#elif defined(ORDER_OF_COMPLEX)  // this needs real elements
  x = dft(x) < 1;
#elif defined(LOGIC_OF_NUMBERS)  // logic needs bool elements
  x = !x;
#elif defined(ARRAY_AS_CONDITION)  // an array is not true or false
  x.fill(x > 0 ? 1 : 2);
#elif defined(CAST_OF_COMPLEX)  // cast does not drop an imaginary part
  x = cast<float>(dft(x));
#elif defined(FLOAT_TO_INDEX)  // does not fit Index or bool elements
  Vector<Index>{} = x;
#elif defined(EACH_ROW_OF_MATRIX)  // each_row and each_col take a vector
  A = each_row(A);
#elif defined(INVERSE_OF_VECTOR)  // solves and decompositions take a matrix
  eval(inv(x)).fill(0);
#elif defined(SOLVE_IN_HALF)  // need float, double or complex elements
  A = cast<float>(inv(cast<float16>(A)));
#elif defined(SOLVE_FOR_ROW)  // the right side of a solve is a column, a matrix or a batch
  x = solve(A, x.t());
#elif defined(ASSIGN_TO_CONST)  // assign takes an array or a view that can be written
  fuse(assign(D, 2 * D));
#elif defined(MEMBER_OF_FORMULA)  // write eval(e)[k]
  (void)(2 * Batch<float>(2, 2, 2))[1];
#elif defined(VECTOR_BESIDE_BATCH)  // write each_member(v)
  eval(Batch<float>() / sum(Batch<float>())).fill(0);
#elif defined(EXPM_OF_BATCH)  // takes a matrix and not a batch
  static_cast<void>(expm(Batch<float>()));
#elif defined(PINV_OF_BATCH)  // takes a matrix and not a batch
  static_cast<void>(pinv(Batch<float>()));
#elif defined(BATCH_TO_MATRIX)  // the two sides of this assignment differ in rank
  A = A * Batch<float>();
#elif defined(ELEMENT_IN_PARENTHESES)  // read one with at(i, j), write one with set(i, j, v)
  A(0, 1) = 2;
#elif defined(ELEMENT_IN_BRACKETS)  // read one with at(i, j), write one with set(i, j, v)
  x[0] = x[1];
#elif defined(NAMED_VIEW_FROM_VIEW)  // write v.copy_from(w) for the elements, or v.rebind(w)
  auto first = A.col(0);
  first = A.col(1);
#elif defined(REMAINDER_BY_NUMBER)  // write mod(a, b) for a remainder, or * to scale
  x = x % 2;
#elif defined(REMAINDER_BY_SCALAR)  // write mod(a, b) for a remainder, or * to scale
  x %= sum(x);
#elif defined(SCALAR_TO_NUMBER)  // read it with .value()
  const float total = sum(x);
#elif defined(TOO_MANY_STEPS)  // store one of its steps with eval(e)
  const auto twice = [](const auto& e) { return e + e; };
  const auto often = [&](const auto& e) { return twice(twice(twice(twice(e)))); };
  x = twice(often(often(often(x))));
#elif defined(VIEW_OF_TEMPORARY)  // give the object a name first
  x = view(std::vector<float>(3));
#elif defined(VIEW_OF_CONST_VECTOR)  // this view is read-only
  const std::vector<float> given(3);
  view(given) = x;
#elif defined(VIEW_OF_EIGEN_TEMPORARY)  // give the object a name first
  A = view(Eigen::MatrixXf(2, 2));
#elif defined(VIEW_OF_EIGEN_FORMULA)  // assign it to a matrix first
  A = view(Eigen::MatrixXf::Ones(2, 2));
#elif defined(GRADIENT_OF_ARRAY)  // needs a real floating-point scalar f
  x = grad(exp(x), x);
#elif defined(GRADIENT_OF_COMPLEX)  // needs a real floating-point scalar f
  x = grad(sum(dft(x)), x);
#elif defined(GRADIENT_BY_FORMULA)  // needs an array or a view x
  x = grad(sum(exp(x)), exp(x));
#endif
  // clang-format on
}
