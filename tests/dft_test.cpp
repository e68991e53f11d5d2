// dft and idft, against the sum that defines them.
#include "support/reference.hpp"

#include <numbers>
#include <thread>

using namespace lazuli;
using namespace support;

TEST_SUITE_BEGIN("dft");

namespace {

Reference direct_dft(const Reference& x) {
  const Index n = x.size();
  std::vector<Wide> roots;
  roots.reserve(static_cast<std::size_t>(n));
  for (Index k = 0; k < n; ++k) {
    roots.push_back(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / n));
  }
  return Reference::NullaryExpr(n, 1, [&](Index k, Index /*col*/) {
    Wide sum = 0;
    for (Index j = 0; j < n; ++j) {
      sum += x(j) * roots[j * k % n];
    }
    return sum;
  });
}

// The growth of a sound FFT's error, with room for a chirp transform.
template <class T>
bool is_accurate(const Reference& actual, const Reference& expected) {
  const long double bound = 4 * epsilon<T> * std::log2(2.0L * expected.size());
  return actual.rows() == expected.rows() && (actual - expected).norm() <= bound * expected.norm();
}

}  // namespace

TEST_CASE_TEMPLATE("any length, real or complex", T, ALL_ELEMENT_TYPES) {
  using Complex = std::complex<detail::Real<T>>;
  for (const Index n : {1, 2, 3, 7, 16, 17, 60, 127, 143, 257, 1000, 2039}) {
    CAPTURE(n);
    const TestVector<T> x(n, 1, Data::fractions);
    Vector<Complex> X;
    run(X, dft(x.view));
    CHECK(is_accurate<T>(reference_of(X), direct_dft(x.value())));
    CHECK(x.holds(x.value()));
    run(X, idft(X));
    CHECK(is_accurate<T>(reference_of(X), x.value()));
  }
}

TEST_CASE("a complex vector takes one call and no temporary, also in place") {
  const Vector<cfloat> x(64);
  const Vector<cfloat> X;
  for (const Plan& plan : {explain(X, dft(x)), explain(x, dft(x))}) {
    CHECK(routines_of(plan) == Routines{Routine::fft});
    CHECK(plan.temporary_bytes() == 0);
  }
  CHECK(eval(dft(Vector<float>())).size() == 0);
}

TEST_CASE("views and formulas on either side") {
  constexpr Index n = 24;
  const TestVector<cfloat> x(n, -2, Data::fractions);
  const TestVector<float> w(n, 1, Data::fractions);
  const TestVector<cfloat> y(n, 3);
  const Reference X = direct_dft(x.value());
  const Reference W = direct_dft(w.value());
  const auto check = [&](const auto& e, const Reference& expected) {
    run(y.view, e);
    CHECK(is_accurate<float>(reference_of(y.view), expected));
    CHECK(y.holds(reference_of(y.view)));
  };
  check(dft(x.view), X);
  check(dft(x.view.t()).t(), X);
  check(dft(x.view.t()).h(), X.conjugate());
  check(dft(conj(x.view)), direct_dft(x.value().conjugate()));
  check(2 * dft(x.view) - dft(w.view), 2.0L * X - W);
  check(dft(x.view % w.view).reversed(), direct_dft(x.value().cwiseProduct(w.value())).reverse());
  check(dft(idft(dft(x.view) % dft(w.view))), X.cwiseProduct(W));
  check(dft(y.view.reversed()), direct_dft(reference_of(y.view).reverse()));
}

TEST_CASE("threads share the plans") {
  std::array<int, 8> wrong{};
  const auto transform = [&](int thread) {
    const Vector<float> x{1, 2, 3, 4};
    for (int round = 1; round <= 1000; ++round) {
      const auto t = static_cast<float>(1000 * thread + round);
      const std::vector<cfloat> expected{10 * t, {-2 * t, 2 * t}, -2 * t, {-2 * t, -2 * t}};
      wrong[thread] += dft(t * x).to_host() == expected ? 0 : 1;
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(wrong.size());
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back(transform, thread);
    }
  }
  CHECK(wrong == std::array<int, 8>{});
}

TEST_SUITE_END();
