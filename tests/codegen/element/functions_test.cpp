// Elementwise functions against the standard library's, in long double.
#include "support/reference.hpp"

#include <numbers>

using namespace lazuli;
using namespace support;

TEST_SUITE("functions") {

namespace {

using Long = long double;
using Floats = std::vector<float>;

LAZULI_FUNCTION(excess, (a, b), a > b ? a - b : 0)
LAZULI_FUNCTION(blend, (a, b, t),
                clamp(t, 0, 1) * b + (1 - clamp(t, 0, 1.0F)) * a + 0 * sigmoid(1e-3))
LAZULI_FUNCTION(squared_distance, (z, w), pow(abs(z - conj(w)), 2))
LAZULI_FUNCTION(if_large, (z), abs(z) > 1 ? 2 * z : 0)
LAZULI_FUNCTION(is_between, (a, low, high), low <= a && a <= high)

// Ordinary values fill whole blocks, so that vector code runs. The hard ones follow.
template <class R>
std::vector<R> real_samples() {
  using Limits = std::numeric_limits<R>;
  std::vector<R> samples;
  samples.reserve(2100);
  for (int k = 0; k < 2048; ++k) {
    samples.push_back(static_cast<R>(k < 1024 ? (k - 512) / 61.0 : std::pow(1.013, k - 1800)));
  }
  for (const R size :
       {R{0}, R{1}, R{2.5}, R{30}, R{86}, R{100}, R{720}, R{1e10}, Limits::denorm_min(),
        Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
    samples.insert(samples.end(), {size, -size});
  }
  return samples;
}

template <class T>
bool is_close(T actual, Wide exact, Long tolerance) {
  using R = detail::Real<T>;
  const std::complex<R> rounded(exact);
  if (std::isnan(rounded.real())) {
    return std::isnan(std::real(actual));
  }
  const Long bound =
      tolerance * (epsilon<T> * std::abs(exact) + std::numeric_limits<R>::denorm_min());
  return std::complex<R>(actual) == rounded || std::abs(Wide(actual) - exact) <= bound;
}

// The tolerance is in units of epsilon.
template <class T>
void check_each(const char* name, const std::vector<T>& results,
                const std::function<Wide(std::size_t)>& exact, Long tolerance) {
  std::size_t k = 0;
  while (k < results.size() && is_close(results[k], exact(k), tolerance)) {
    ++k;
  }
  CHECK_MESSAGE(k == results.size(), std::string(name), " gives ", results[k], ", not ", exact(k));
}

template <class E>
auto computed(const E& e) {
  Vector<typename E::value_type> y;
  run(y, e);
  return y.to_host();
}

}  // namespace

#define CHECK_AS_STD(f) \
  check_each(#f, computed(f(x)), [&](std::size_t k) { return std::f(at(k)); }, 8)
#define CHECK_AS_STD_OF_2(f)                                                                       \
  check_each(                                                                                      \
      #f, computed(f(x, x.reversed())), [&](std::size_t k) { return std::f(at(k), opposite(k)); }, \
      8)

TEST_CASE_TEMPLATE("real functions, to the ends of the range", T, float, double) {
  const std::vector<T> samples = real_samples<T>();
  const Vector<T> x(samples);
  const auto at = [&](std::size_t k) -> Long { return samples[k]; };
  const auto opposite = [&](std::size_t k) { return at(samples.size() - 1 - k); };
  // clang-format off
  CHECK_AS_STD(abs);   CHECK_AS_STD(sqrt);  CHECK_AS_STD(cbrt);  CHECK_AS_STD(exp);   CHECK_AS_STD(exp2);
  CHECK_AS_STD(expm1); CHECK_AS_STD(log);   CHECK_AS_STD(log2);  CHECK_AS_STD(log10); CHECK_AS_STD(log1p);
  CHECK_AS_STD(sin);   CHECK_AS_STD(cos);   CHECK_AS_STD(tan);   CHECK_AS_STD(asin);  CHECK_AS_STD(acos);
  CHECK_AS_STD(atan);  CHECK_AS_STD(sinh);  CHECK_AS_STD(cosh);  CHECK_AS_STD(tanh);  CHECK_AS_STD(asinh);
  CHECK_AS_STD(acosh); CHECK_AS_STD(atanh); CHECK_AS_STD(erf);   CHECK_AS_STD(erfc);  CHECK_AS_STD(floor);
  CHECK_AS_STD(ceil);  CHECK_AS_STD(round); CHECK_AS_STD(trunc); CHECK_AS_STD(rint);  CHECK_AS_STD(fabs);
  CHECK_AS_STD_OF_2(pow);  CHECK_AS_STD_OF_2(atan2); CHECK_AS_STD_OF_2(fmod);
  CHECK_AS_STD_OF_2(fmin); CHECK_AS_STD_OF_2(fmax);  CHECK_AS_STD_OF_2(remainder);
  // clang-format on
  check_each(
      "hypot", computed(hypot(x / 2, x.reversed() / 2)),
      [&](std::size_t k) { return std::hypot(at(k), opposite(k)) / 2; }, 8);
  check_each(
      "sigmoid", computed(sigmoid(x)), [&](std::size_t k) { return 1 / (1 + std::exp(-at(k))); },
      8);

  const Vector<T> few{0.5, 3, -2};
  check_each(
      "gamma", computed(tgamma(abs(few)) + exp(lgamma(abs(few)))),
      [&](std::size_t k) { return 2 * std::tgamma(std::abs(Long{few.at(static_cast<Index>(k))})); },
      8);
  CHECK(computed(fma(sign(few), copysign(2, few), few)) == std::vector<T>{2.5, 5, 0});
}

TEST_CASE_TEMPLATE("gelu is the tanh form", T, float, double) {
  const Vector<T> x = linspace<T>(-8, 8, 3000);
  const std::vector<T> samples = x.to_host();
  const Reference exact = Reference::NullaryExpr(x.size(), 1, [&](Index k) {
    const Long a = samples[k];
    return a / 2 *
           (1 + std::tanh(std::sqrt(2 / std::numbers::pi_v<Long>) * (a + 0.044715L * a * a * a)));
  });
  CHECK(agree(reference_of(gelu(x)), exact, 4 * epsilon<T> * reference_of(abs(x))));
  CHECK(computed(gelu(Vector<T>{-infinity, -1e30F, 1e30F, infinity})) ==
        std::vector<T>{0, 0, 1e30F, infinity});
}

TEST_CASE_TEMPLATE("complex functions, in every quadrant and on the cuts", T, cfloat, cdouble) {
  using R = detail::Real<T>;
  const std::array<R, 12> parts{0, -0.0, 1, -1, 0.3F, -0.96F, 1e-3F, 2.5, -7, 25, -40, 1e-20F};
  std::vector<T> samples;
  for (const R re : parts) {
    for (const R im : parts) {
      samples.emplace_back(re, im);
    }
  }
  const auto at = [&](std::size_t k) { return Wide(samples[k]); };
  Vector<T> x(samples);
  // clang-format off
  CHECK_AS_STD(abs); CHECK_AS_STD(arg); CHECK_AS_STD(real); CHECK_AS_STD(imag); CHECK_AS_STD(sqrt);
  CHECK_AS_STD(exp); CHECK_AS_STD(log); CHECK_AS_STD(sin);  CHECK_AS_STD(cos);  CHECK_AS_STD(tan);
  CHECK_AS_STD(sinh); CHECK_AS_STD(cosh); CHECK_AS_STD(tanh);
  // clang-format on
  check_each(
      "pow", computed(pow(x, 1.5) + pow(2, x)),
      [&](std::size_t k) { return std::pow(at(k), 1.5L) + std::pow(2.0L, at(k)); }, 200);

  const R huge = std::numeric_limits<R>::max();
  const R tiny = std::numeric_limits<R>::denorm_min();
  samples = {{huge, huge}, {-huge, 1}, {tiny, -tiny}, {-3 * tiny, 4 * tiny}};
  x = Vector<T>(samples);
  CHECK_AS_STD(sqrt);
  CHECK_AS_STD(log);
  CHECK_AS_STD(log10);
}

TEST_CASE("a conjugate does not cross a branch cut") {
  const Vector<float> x{-4};
  CHECK(computed(conj(sqrt(cast<cfloat>(x)))) == std::vector{cfloat(0, -2)});
  CHECK(computed(sqrt(0 * cast<cfloat>(x) - 4)) == std::vector{cfloat(0, 2)});
}

TEST_CASE("NaN passes through relu, min, max and clamp, and where ignores the other side") {
  const Vector<float> x{not_a_number, -1, 5};
  const auto check = [](const auto& e, float second, float third) {
    const Floats y = computed(e);
    CHECK(std::isnan(y[0]));
    CHECK(Floats{y[1], y[2]} == Floats{second, third});
  };
  check(relu(x), 0, 5);
  check(min(x, 2), -1, 2);
  check(min(2, x), -1, 2);
  check(max(x, 2), 2, 5);
  check(max(2, x), 2, 5);
  check(clamp(x, 0, 3), 0, 3);
  check(clamp(ones<float>(3), x, 9), 1, 5);
  check(hypot(x, infinity), infinity, infinity);
  CHECK(computed(where(x > 0, x, 7)) == Floats{7, 7, 5});
  CHECK(computed(where(isnan(x), 0, 1 / x)) == Floats{0, -1, 0.2F});
}

TEST_CASE("functions of products, and of scalars") {
  const Matrix<float> L{{1, 0}, {1, 1}};
  const Matrix<float> M{{4, 9}, {12, 16}};
  CHECK(listed(sqrt(L * M)) == Floats{2, 3, 4, 5});
  CHECK(listed(sqrt(Scalar<float>(4)) * sqrt(M).row(0)) == Floats{4, 6});
}

TEST_CASE("a user's function is fused like a built-in one") {
  const TestMatrix<float> a(37, 21);
  const TestMatrix<float> b(21, 37);
  const TestMatrix<float> c(37, 21, row_major);
  const Plan plan = run(c.view, 2 * excess(a.view, b.view.t()) + excess(1, a.view));
  const auto positive = [](const Reference& m) -> Reference {
    return m.real().cwiseMax(0).cast<Wide>();
  };
  CHECK(c.holds(2.0L * positive(a.value() - b.value().transpose()) +
                positive((1.0L - a.value().array()).matrix())));
  CHECK(routines_of(plan) == Routines{Routine::fused});

  const Vector<double> t{-1, 0.25, 2};
  CHECK(computed(blend(8, 4, t)) == std::vector<double>{8, 7, 4});
  CHECK(computed(is_between(t, 0, 1)) == std::vector{false, true, false});
  CHECK(excess(sum(t), 1).value() == 0.25);
  CHECK(computed(squared_distance(Vector<cfloat>{{4, 1}}, cfloat(1, 3))) == Floats{25});
  CHECK(computed(if_large(Vector<cfloat>{{0, 2}, 1})) == std::vector<cfloat>{{0, 4}, 0});
  CHECK(computed(excess(Vector<float16>{1, 3}, 2)) == std::vector<float16>{0, 1});
}

TEST_CASE("what a user's function may name") {
  using detail::stands_alone;
  static_assert(stands_alone("(a, b2)", "a >= 1.5e-3f ? max(b2, .5) : -0x1p3 * 1'000"));
  static_assert(!stands_alone("(a, b2)", "a + b"));
  static_assert(!stands_alone("(a)", "std::sqrt(a)"));
  static_assert(!stands_alone("(a)", "a * 2.0_km"));
  static_assert(!stands_alone("(a)", "a); } void f() { (0"));
  CHECK_ERROR(excess(Vector<float>(2), Vector<float>(3)), ShapeError, "[excess]", "2×1", "3×1");
}

TEST_CASE("mod has the sign of its divisor") {
  using Indices = std::vector<Index>;
  const Vector<Index> k{0, 1, 2, 3, -3, std::numeric_limits<Index>::min()};
  CHECK(listed(mod(k, 2)) == Indices{0, 1, 0, 1, 1, 0});
  CHECK(listed(mod(k, -2)) == Indices{0, -1, 0, -1, -1, 0});
  CHECK(listed(mod(k, -1)) == Indices(6, 0));
  CHECK(listed(mod(k, 0)) == Indices(6, 0));
  Vector<float> y;
  run(y, mod(Vector<float>{5.5F, -0.5F, 4}, 2));
  CHECK(listed(y) == std::vector<float>{1.5F, 1.5F, 0});
}

TEST_CASE("simple powers are plain arithmetic") {
  const Vector<float> a{4, 0.25F};
  Vector<float> y(2);
  const auto body_of = [&](const auto& e) {
    const std::string source = run(y, e).source();
    return source.substr(source.rfind("const auto formula"));
  };
  for (const float exponent : {2.0F, 3.0F, 0.5F, -1.0F, 1.5F, 2.0F}) {
    INFO(exponent);
    CHECK((body_of(pow(a, exponent)).find("pow") == std::string::npos) == (exponent != 1.5F));
    CHECK(y.at(0) == doctest::Approx(std::pow(4, exponent)));
  }
}

TEST_CASE("nested steps that each use the last twice") {
  const Vector<float> x{2, 9};
  const auto step = [&](const auto& root) { return 0.5F * (root + x / root); };
  const Vector<float> roots = step(step(step(step(step(step(step(step(step(x)))))))));
  CHECK(listed(abs(roots % roots - x) < 1e-5) == std::vector{true, true});
}
}  // TEST_SUITE("functions")
