// conv by each of its methods, against the sum that defines it.
#include "support/fourier.hpp"

#include <lazuli/core/text.hpp>

using namespace lazuli;
using namespace support;

TEST_SUITE("convolution") {

namespace {

std::string method_for(Index samples, Index taps, Target target) {
  const Vector<float> y;
  return detail::text(explain(y, conv(ones<float>(samples), ones<float>(taps)), target));
}

}  // namespace

TEST_CASE("short filters are summed directly, so small integers are exact") {
  const Vector<float> x{1, 2, 3};
  const Vector<float> h{1, 1};
  CHECK(listed(conv(x, h)) == std::vector<float>{1, 3, 5, 3});
  CHECK(listed(conv(h.t(), 2 * x)) == std::vector<float>{2, 6, 10, 6});
  CHECK(conv(h.t(), x).rows() == 1);
  CHECK(listed(conv(x, x > 1).t()) == std::vector<float>{0, 1, 3, 5, 3});
  CHECK(listed(conj(conv(x.segment(1, 1), cfloat(0, 1) * h))) ==
        std::vector<cfloat>{{0, -2}, {0, -2}});
  CHECK(eval(conv(x, Vector<float>())).size() == 0);
}

TEST_CASE("the method goes by cost") {
  check_words(method_for(1 << 24, 3, Target::cuda), {"directly"});
  check_words(method_for(1000, 1000, Target::cuda), {"transforms of 2048"});
  check_words(method_for(1 << 20, 1 << 20, Target::cuda), {"by transforms"});
  check_words(method_for(1 << 24, 257, Target::cuda), {"overlap-save"});
  check_words(method_for(1 << 24, 257, Target::cpu), {"overlap-save"});
  const Vector<cfloat> y;
  const Vector<cfloat> x(1 << 22);
  const Plan plan = explain(y, conv(x, Vector<cfloat>(257)), Target::cuda);
  CHECK(plan.steps().size() == 3);
  CHECK(plan.temporary_bytes() < 1 << 16);
  check_kernels_compile(plan);
}

TEST_CASE_TEMPLATE("any lengths and increments", T, float, cdouble) {
  for (const auto& [samples, taps] :
       {std::pair{1, 1}, {500, 7}, {64, 64}, {65, 65}, {300, 1500}, {9000, 257}, {5000, 2500}}) {
    INFO(samples, " ", taps);
    const TestVector<T> x(samples, taps == 257 ? -2 : 1, Data::fractions);
    const TestVector<T> h(taps, 3, Data::fractions);
    const Reference expected = convolution_of(x.value(), h.value());
    for (const Kernels kernels : kernel_choices) {
      const Scope scope{kernels};
      const TestVector<T> y(samples + taps - 1, taps == 257 ? 2 : 1);
      y.view = conv(x.view, h.view);
      CHECK(is_accurate(y.view, expected, 4096));
      CHECK(y.holds(reference_of(y.view)));
    }
    CHECK(x.holds(x.value()));
  }
}

// Too long for the oracle. Small integers must round to the sum of three shifted copies.
TEST_CASE_TEMPLATE("long signals go frame by frame", T, double, cfloat) {
  constexpr Index samples = (1 << 21) + 77;
  const Vector<T> x = coefficient<T>(1, 2) * floor(8 * randu<detail::Real<T>>(samples));
  for (const Index taps : {66, 257, 5000}) {
    CAPTURE(taps);
    Vector<detail::Real<T>> h(taps);
    Vector<T> expected(samples + taps - 1);
    for (const Index tap : {Index{0}, Index{40}, taps - 1}) {
      h.set(tap, 1);
      expected.segment(tap, samples) += 3 * x;
    }
    Vector<T> y = vstack(x, zeros<T>(taps - 1));
    y = conv(3 * y.segment(0, samples), h);
    CHECK(max(abs(y - expected)).value() < 1e4 * epsilon<T>);
  }
  check_words(method_for(samples, 257, Target::cpu), {"overlap-save"});
}

TEST_CASE("a NaN or an infinity reaches only the sums that it is in") {
  for (const auto& [samples, taps] : {std::pair{5000, 100}, {5000, 3000}, {200'000, 257}}) {
    for (const Kernels kernels : kernel_choices) {
      INFO(samples, " ", taps);
      const Scope scope{kernels};
      Vector<float> x = ones<float>(samples);
      const Vector<float> h = ones<float>(taps);
      x.set(1000, not_a_number);
      CHECK(sum(isnan(eval(conv(x, h)))).value() == taps);
      x.set(1000, infinity);
      const Vector<float> y = conv(h, x);
      CHECK(sum(y == infinity).value() == taps);
      CHECK(y.at(999) == doctest::Approx(std::min(taps, 1000)).epsilon(1e-4));
    }
  }
}

TEST_CASE("whole numbers convolve exactly") {
  const Vector<Index> threes = cast<Index>(3 * ones<double>(200));
  const Vector<Index> y = cast<Index>(conv(threes, threes));
  CHECK(listed(y.segment(0, 3)) == std::vector<Index>{9, 18, 27});
  CHECK(sum(y).value() == 600 * 600);
}
}  // TEST_SUITE("convolution")
