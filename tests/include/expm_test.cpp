// The matrix exponential, on matrices for which it is known.
#include "support/spectra.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("expm") {

TEST_CASE_TEMPLATE("similar to a diagonal matrix, at every norm", T, ALL_ELEMENT_TYPES) {
  for (const Index n : {1, 5, 40}) {
    const Reference basis = general<T>(n, n);
    const Reference inverse = inverse_of(basis);
    for (const long double size : {1e-9L, 0.3L, 2.0L, 30.0L}) {
      const Reference values = size * fractions<T>(n, 1);
      const Reference a = basis * diagonal_of(values) * inverse;
      const Reference expected = basis * diagonal_of(values.array().exp().matrix()) * inverse;
      CHECK(error_ratio(expm(matrix_of<T>(a, row_major)), expected) <
            pass_mark * (1 + one_norm(a)));
    }
  }
}

TEST_CASE_TEMPLATE("every element of a stiff or a decayed result has its digits", T, float,
                   double) {
  for (const auto [a, b, c] :
       {std::array<T, 3>{-1e9, 0, 1}, {-1e9, 1e9, -1}, {1, 0x1p100, -1}, {-60, 1, -50}}) {
    const Matrix<T> E = expm(Matrix<T>{{a, b}, {0, c}});
    const long double first = std::exp(static_cast<long double>(a));
    const long double last = std::exp(static_cast<long double>(c));
    const std::vector<long double> expected{
        first, b * (first - last) / (static_cast<long double>(a) - c), 0, last};
    const Reference exact = column_of(expected);
    CHECK(agree(reference_of(reshape(E.t(), 4, 1)), exact,
                100 * epsilon<T> * Reference(exact.cwiseAbs().cast<Wide>())));
  }
}

TEST_CASE_TEMPLATE("scaling rows and columns costs no element its digits", T, double, cdouble) {
  const Reference a = fractions<T>(4, 4);
  const Reference scales = diagonal_of(column_of({0x1p-450L, 1, 0x1p450L, 0x1p100L}));
  const Reference inverse = diagonal_of(column_of({0x1p450L, 1, 0x1p-450L, 0x1p-100L}));
  const Reference result = reference_of(expm(matrix_of<T>(scales * a * inverse)));
  CHECK(error_ratio<T>(inverse * result * scales, reference_of(expm(matrix_of<T>(a)))) < pass_mark);
  CHECK(listed(expm(Matrix<T>{{-1e300, 0}, {0, 0}})) == std::vector<T>{0, 0, 0, 1});
  CHECK(listed(expm(Matrix<T>{{0, 1e300}, {0, 0}})) == std::vector<T>{1, 1e300, 0, 1});
}

TEST_CASE("a rotation, a nilpotent matrix, and the edges") {
  const Matrix<double> rotated = expm(Matrix<double>{{0, -100}, {100, 0}});
  CHECK(std::abs(rotated.at(0, 0) - std::cos(100.0)) < 1e-13);
  CHECK(std::abs(rotated.at(1, 0) - std::sin(100.0)) < 1e-13);
  CHECK(listed(expm(Matrix<double>{{0, 6, 0}, {0, 0, 6}, {0, 0, 0}})) ==
        std::vector<double>{1, 6, 18, 0, 1, 6, 0, 0, 1});
  CHECK(listed(expm(zeros<float>(2, 2))) == std::vector<float>{1, 0, 0, 1});
  CHECK(listed(expm(Matrix<float>{{-3e38F, 0}, {-3e38F, -3e38F}})) ==
        std::vector<float>{0, 0, 0, 0});
  CHECK(expm(Matrix<float>{{0, -1e7}, {1e7, 0}}).at(0, 0) == doctest::Approx(std::cos(1e7)));
  CHECK(expm(Matrix<float>{{0, 1e30F}, {1e-30F, 0}}).at(0, 0) == doctest::Approx(std::cosh(1.0)));
  CHECK_ERROR(expm(Matrix<float>{{100, 0}, {0, 1}}), NumericalError, "[expm]", "range");
  CHECK(expm(Matrix<float>(0, 0)).size() == 0);
  CHECK_ERROR(expm(Matrix<float>(2, 3)), ShapeError, "[expm]", "square");
  CHECK_ERROR(expm(Matrix<float>{{1, not_a_number}, {0, 1}}), NumericalError, "[expm]",
              "non-finite");
}

}  // TEST_SUITE("expm")
