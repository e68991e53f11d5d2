// The transforms at any length and in any layout, against the sum that defines them.
#include "support/fourier.hpp"
#include "support/systems.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("dft") {

namespace {

// Z is the spectrum of z, and X that of its real part.
template <class R>
void check_length(const Reference& z, const Reference& Z, const Reference& X) {
  const Index n = z.rows();
  const Vector<std::complex<R>> signal = matrix_of<std::complex<R>>(z).col(0);
  const Vector<R> x = real(signal);
  CHECK(is_accurate(dft(signal), Z, n));
  CHECK(is_accurate(idft(conj(signal)), 1.0L / n * Z.conjugate(), n));
  CHECK(is_accurate(dft(x), X, n));
  const Vector<std::complex<R>> bins = rdft(x);
  CHECK(is_accurate(bins, resized(X, n / 2 + 1, 1), n));
  CHECK(is_accurate(irdft(bins, n), reference_of(x), n));
  CHECK(agree(reference_of(signal), z));
}

void check_lengths(Index first, Index last) {
  for (Index n = first; n <= last; ++n) {
    CAPTURE(n);
    const Reference z = random_signals<cfloat>(n);
    const Reference Z = spectra_of(z);
    // The spectrum of the real part is the Hermitian part of the spectrum.
    Reference X(n, 1);
    for (Index k = 0; k < n; ++k) {
      X(k) = (Z(k) + std::conj(Z((n - k) % n))) / 2.0L;
    }
    check_length<float>(z, Z, X);
    check_length<double>(z, Z, X);
  }
}

}  // namespace

TEST_CASE("every length to 100") { check_lengths(1, 100); }
TEST_CASE("every length to 200") { check_lengths(101, 200); }
TEST_CASE("every length to 300") { check_lengths(201, 300); }

TEST_CASE("long signals") {
  check_lengths(8191, 8192);
  check_lengths(1 << 20, 1 << 20);
}

TEST_CASE("the worked examples") {
  const Vector<cdouble> bins{10, {-2, 2}, -2};
  CHECK(listed(irdft(bins, 4)) == std::vector<double>{1, 2, 3, 4});
  CHECK(listed(bins) == std::vector<cdouble>{10, {-2, 2}, -2});
  const Vector<double> x{1, 2, 3, 4, 5};
  CHECK(norm(rdft(x) - Vector<cdouble>{15, {-2.5, 3.440955}, {-2.5, 0.812299}}).value() < 1e-6);
}

TEST_CASE_TEMPLATE("each column or row of either layout, padded or cut", T, float, cdouble) {
  using Complex = std::complex<detail::Real<T>>;
  for (const Layout layout : layouts) {
    const TestMatrix<T> x(12, 7, layout, Fit::padded, Data::fractions);
    for (const Index n : {1, 5, 7, 12, 15}) {
      CAPTURE(n);
      const TestMatrix<Complex> down(n, 7, n % 2 == 0 ? col_major : row_major);
      const TestMatrix<Complex> across(12, n, n % 3 == 0 ? col_major : row_major);
      const Reference columns = resized(x.value(), n, 7);
      const Reference rows = resized(x.value().transpose(), n, 12);
      down.view = dft(x.view, n, per_col);
      CHECK(is_accurate(down.view, spectra_of(columns), n));
      across.view = idft(x.view, per_row, n);
      CHECK(is_accurate(across.view.t(), signals_of(rows), n));
      CHECK(down.holds(reference_of(down.view)));
      CHECK(across.holds(reference_of(across.view)));
      const Reference bins = resized(spectra_of(0.5L * (rows + rows.conjugate())), n / 2 + 1, 12);
      CHECK(is_accurate(rdft(real(x.view), n, per_row).t(), bins, n));
      CHECK(is_accurate(irdft(matrix_of<Complex>(bins).t(), n, per_row).t(),
                        0.5L * (rows + rows.conjugate()), n));
    }
    CHECK(x.holds(x.value()));
  }
}

TEST_CASE("a real input is left as it was, at any offset") {
  for (const Index n : {30, 1000, 16384}) {
    const Matrix<float> X = randn<float>(n + 2, 3);
    const Matrix<float> before = 1 * X;
    for (const Index top : {0, 1}) {
      const auto x = X.block(top, 0, n, 3);
      const Matrix<cfloat> bins = rdft(x, per_col);
      CHECK(is_accurate(bins, resized(spectra_of(reference_of(x)), n / 2 + 1, 3), n));
      Matrix<float> Y(n + 2, 3);
      Y.block(top, 0, n, 3) = irdft(bins, n, per_col);
      CHECK(is_accurate(Y, reference_of(vstack(zeros<float>(top, 3), x, zeros<float>(2 - top, 3))),
                        n));
    }
    CHECK(all_of(X == before).value());
  }
}

TEST_CASE("signals may be overlapping frames of one array") {
  const Vector<float> x = randn<float>(500);
  const Vector<cfloat> z = randn<cfloat>(500);
  for (const auto& [n, hop] : {std::pair{60, 15}, {60, 20}, {64, 16}, {45, 1}}) {
    const auto real_frames = matrix_view(x.data(), n, 9, col_major, hop);
    const auto frames = matrix_view(z.data(), 9, n, row_major, hop);
    CHECK(is_accurate(dft(real_frames, per_col), spectra_of(reference_of(real_frames)), n));
    CHECK(is_accurate(dft(frames, per_row).t(), spectra_of(reference_of(frames.t())), n));
  }
}

TEST_CASE("irdft ignores the imaginary parts that a real signal cannot have") {
  for (const Index n : {1, 2, 9, 64, 8192, 16384}) {
    CAPTURE(n);
    const Vector<float> x = randn<float>(n);
    Vector<cfloat> bins = rdft(x);
    for (const Index end : {Index{0}, n % 2 == 0 ? n / 2 : 0}) {
      bins.set(end, {bins.at(end).real(), not_a_number});
    }
    CHECK(is_accurate(irdft(bins, n), reference_of(x), n));
  }
}

TEST_CASE_TEMPLATE("both axes at once", T, double, cfloat) {
  using Complex = std::complex<detail::Real<T>>;
  const auto both = [](const Reference& x) {
    return spectra_of(spectra_of(x).transpose()).transpose();
  };
  for (const Layout layout : layouts) {
    const TestMatrix<T> x(10, 21, layout, Fit::padded, Data::fractions);
    for (const auto& [rows, cols] :
         {std::pair{10, 21}, {16, 24}, {6, 30}, {1, 21}, {10, 1}, {1, 1}}) {
      INFO(rows, " ", cols);
      const Reference expected = both(resized(x.value(), rows, cols));
      const TestMatrix<Complex> y(rows, cols, rows == 6 ? row_major : col_major);
      const Index size = y.view.size();
      y.view = dft2(x.view, rows, cols);
      CHECK(is_accurate(reshape(y.view, size, 1), expected.reshaped(size, 1), size));
      y.view = idft2(y.view);
      CHECK(is_accurate(reshape(y.view, size, 1), resized(x.value(), rows, cols).reshaped(size, 1),
                        size));
      CHECK(y.holds(reference_of(y.view)));
    }
    CHECK(x.holds(x.value()));
  }
}

TEST_CASE("a complex array takes one call and no temporary, also in place") {
  for (const Index n : {60, 64}) {
    const Matrix<cfloat> x(n, n);
    const Matrix<cfloat> X;
    for (const Plan& plan :
         {explain(X, dft(x, per_col), Target::cuda), explain(x, dft(x, per_row), Target::cuda),
          explain(X, dft2(x), Target::cuda),
          explain(X, rdft(Matrix<float>(n, 3), per_col), Target::cuda)}) {
      CHECK(routines_of(plan) == Routines{Routine::fft});
      CHECK(plan.steps().front().provider == "cuFFT");
      CHECK(plan.temporary_bytes() == 0);
    }
  }
}

TEST_CASE("an inverse is scaled in the pass before it") {
  using enum Routine;
  const Vector<cfloat> x(60);
  const Vector<cfloat> z;
  const Vector<float> y;
  CHECK(routines_of(explain(z, idft(dft(x) % x))) == Routines{fft, fused, fft});
  CHECK(routines_of(explain(z, idft(x))) == Routines{fused, fft});
  CHECK(routines_of(explain(y, irdft(x, 118))) == Routines{fused, fft});
}

TEST_CASE("views and formulas on either side") {
  constexpr Index n = 24;
  const TestVector<cfloat> x(n, -2, Data::fractions);
  const TestVector<float> w(n, 1, Data::fractions);
  const TestVector<cfloat> y(n, 3);
  const Reference X = spectra_of(x.value());
  const Reference W = spectra_of(w.value());
  const auto check = [&](const auto& e, const Reference& expected) {
    y.view = e;
    CHECK(is_accurate(y.view, expected, n));
    CHECK(y.holds(reference_of(y.view)));
  };
  check(dft(x.view), X);
  check(dft(x.view.t()).t(), X);
  check(dft(x.view.t()).h(), X.conjugate());
  check(dft(conj(x.view)), spectra_of(x.value().conjugate()));
  check(2 * dft(x.view) - dft(w.view), 2.0L * X - W);
  check(dft(x.view % w.view).reversed(), spectra_of(x.value().cwiseProduct(w.value())).reverse());
  check(dft(idft(dft(x.view) % dft(w.view))), X.cwiseProduct(W));
  check(dft(y.view.reversed()), spectra_of(reference_of(y.view).reverse()));
  check(idft(y.view) + y.view, signals_of(reference_of(y.view)) + reference_of(y.view));
  check(dft(eye<float>(n) * x.view), X);
}

TEST_CASE("shifts move bin 0 to the middle and back") {
  Vector<float> x{0, 1, 2, 3, 4};
  CHECK(listed(ifftshift(x.t())) == std::vector<float>{2, 3, 4, 0, 1});
  CHECK(listed(fftshift(2 * x.segment(0, 4))) == std::vector<float>{4, 6, 0, 2});
  x = fftshift(x);
  CHECK(listed(x) == std::vector<float>{3, 4, 0, 1, 2});
  const Matrix<float> A{{1, 2, 3}, {4, 5, 6}};
  CHECK(listed(fftshift(A)) == std::vector<float>{6, 4, 5, 3, 1, 2});
  CHECK(listed(fftshift(A, per_col)) == std::vector<float>{4, 5, 6, 1, 2, 3});
  CHECK(listed(ifftshift(A, per_row).t()) == std::vector<float>{2, 5, 3, 6, 1, 4});
  CHECK(listed(ifftshift(fftshift(A))) == listed(A));
  CHECK(listed(fftshift(dft(Vector<float>{1, 2, 3, 4}))) ==
        std::vector<cfloat>{-2, {-2, -2}, 10, {-2, 2}});
}

TEST_CASE("empty signals, and lengths that make no sense") {
  const Vector<float> none;
  const Vector<cfloat> bins(3);
  CHECK(eval(dft(none)).size() == 0);
  CHECK(eval(rdft(none)).size() == 0);
  CHECK(eval(fftshift(none)).size() == 0);
  CHECK(listed(dft(none, 2)) == std::vector<cfloat>{0, 0});
  CHECK_ERROR(dft(bins, -1), ShapeError, "[dft]", "negative");
  CHECK_ERROR(dft2(Matrix<float>(2, 2), Index{1} << 40, Index{1} << 40), ShapeError, "[dft2]",
              "2^48");
  CHECK_ERROR(irdft(bins, 6), ShapeError, "[irdft]", "3×1", "6 real points", "4×1");
}

TEST_CASE("rdft2 is the top half of dft2, and fftfreq names the bins") {
  for (const Index rows : {6, 7}) {
    const Matrix<double> X = randn<double>(rows, 5, Seed{1});
    CHECK(norm(rdft2(X) - dft2(X).block(0, 0, 4, 5)).value() < 1e-13);
    CHECK(norm(irdft2(rdft2(X), rows, 5) - X).value() < 1e-13);
    CHECK_ERROR(irdft2(rdft2(X), rows, 6), ShapeError, "[irdft2]", "4×6");
  }
  CHECK(listed(fftfreq<float>(4)) == std::vector<float>{0, 0.25, -0.5, -0.25});
  CHECK(listed(fftfreq<double>(5, 0.1)) == std::vector<double>{0, 2, 4, -4, -2});
}

}  // TEST_SUITE("dft")
