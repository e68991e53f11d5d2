#include "support/support.hpp"

#include <thread>

using namespace lazuli;
using namespace support;

TEST_SUITE("generators") {

using Floats = std::vector<float>;

TEST_CASE("a generator is never stored") {
  Matrix<float> C;
  const Plan plan =
      run(C, 2 * ones<float>(2, 3) + zeros<float>(3, 2).t() + eye<float>(3).block(1, 0, 2, 3));
  CHECK(listed(C) == Floats{2, 3, 2, 2, 2, 3});
  CHECK(plan.bytes() == 6 * 4);
  CHECK(sum(ones<float>(1000)).value() == 1000);
  CHECK(listed(zeros<cfloat>(2)) == std::vector<cfloat>{0, 0});
  CHECK_ERROR(ones<float>(-1), ShapeError, "negative");
}

TEST_CASE("it adopts the destination's device, or else the default one at evaluation") {
  const auto e = 2 * ones<float>(2);
  Vector<float> on_cpu(5, Device::cpu());
  on_cpu = e;
  CHECK(listed(on_cpu + e) == Floats{4, 4});
  CHECK(eval(e).device() == default_device());
  const Scope scope{Device::cpu()};
  CHECK(eval(e).device() == Device::cpu());
}

TEST_CASE("eye() takes its size and type from its neighbour") {
  const Matrix<float> P{{1, 2}, {3, 4}};
  Matrix<float> C;
  CHECK(run(C, P - 0.5 * eye()).temporary_bytes() == 0);
  CHECK(listed(C) == Floats{0.5, 2, 3, 3.5});
  CHECK(listed((Scalar<float>(2) * eye() - P) * P) == Floats{-5, -6, -9, -14});
  CHECK(listed(P * P + eye()) == Floats{8, 10, 15, 23});
  CHECK(listed(eye() * P * (2 * eye())) == Floats{2, 4, 6, 8});
  CHECK(listed((P + eye()).diag()) == Floats{2, 5});
  CHECK(listed((P + eye()).row(1)) == Floats{3, 5});
  CHECK(listed(eye() * P.col(1)) == Floats{2, 4});
  C = eye();
  CHECK(listed(C) == Floats{1, 0, 0, 1});
  CHECK_ERROR(Matrix<float>(eye()), ShapeError, "any×any", "eye()");
  CHECK_ERROR(eye() * eye(), ShapeError, "matmul");
}

TEST_CASE("linspace has exact ends") {
  Vector<float> x;
  run(x, linspace<float>(1, 4, 4));
  CHECK(listed(x) == Floats{1, 2, 3, 4});
  CHECK(linspace<double>(0.1, 0.7, 50).at(49) == 0.7);
  CHECK(listed(linspace<double>(-1e308, 1e308, 3)) == std::vector<double>{-1e308, 0, 1e308});
  CHECK(listed(linspace<float>(0, infinity, 2)) == Floats{0, infinity});
  CHECK(linspace<Index>(0, (Index{1} << 53) + 1, 2).at(1) == (Index{1} << 53) + 1);
  CHECK(listed(linspace<float>(3, 9, 1)) == Floats{3});
  CHECK(listed(linspace<float>(0, 8, 5).reversed().segment(1, 2).t()) == Floats{6, 4});
  CHECK(listed(linspace<Index>(5, -1, 4)) == std::vector<Index>{5, 3, 1, -1});
  CHECK(linspace<cfloat>(0, {2, 4}, 3).h().at(1) == cfloat(1, -2));
  CHECK(linspace<float>(0, 1, 0).to_host().empty());
}

TEST_CASE("the bits are SplitMix64's") {
  CHECK(static_cast<std::uint64_t>(detail::device::random_bits(0, 0, 64)) == 0xe220a8397b1dcdaf);
  CHECK(static_cast<std::uint64_t>(detail::device::random_bits(0, 1, 64)) == 0x6e789e6aa1b965f4);
}

TEST_CASE_TEMPLATE("a seed gives the same numbers in any layout, part and device", T, float,
                   cdouble) {
  const auto uniform = randu<T>(30, 50, Seed{7});
  const auto normal = randn<T>(30, 50, Seed{7});
  Matrix<T> here(30, 50, row_major);
  Matrix<T> on_cpu(30, 50, Device::cpu());
  run(here, uniform);
  on_cpu = uniform;
  CHECK(here.to_host() == on_cpu.to_host());
  CHECK(listed(uniform.block(3, 4, 5, 6).t()) == listed(on_cpu.block(3, 4, 5, 6).t()));
  CHECK(randu<T>(1500, Seed{7}).to_host() == on_cpu.to_host());
  CHECK(!any_of(uniform == randu<T>(30, 50, Seed{8})));

  run(here, normal);
  on_cpu = normal;
  CHECK(max(abs(here.to(Device::cpu()) - on_cpu)).value() <
        32 * std::numeric_limits<detail::Real<T>>::epsilon());
}

TEST_CASE("without a seed, each takes the next of its thread's sequence") {
  const auto two_draws = [] {
    std::array<Floats, 2> draws;
    std::jthread([&] { draws = {randu<float>(8).to_host(), randu<float>(8).to_host()}; }).join();
    return draws;
  };
  const auto draws = two_draws();
  CHECK(draws[0] != draws[1]);
  CHECK(draws != two_draws());
  const auto kept = randn<float>(8);
  CHECK(kept.to_host() == kept.to_host());
}

TEST_CASE_TEMPLATE("the distributions", T, float, double) {
  constexpr Index n = 1 << 20;
  const auto is_near = [](const auto& terms, double expected, double deviation) {
    return std::abs(mean(cast<double>(terms)).value() - expected) < 5 * deviation / std::sqrt(n);
  };
  const Vector<T> u = randu<T>(n, Seed{1});
  const Vector<T> g = randn<T>(n, Seed{1});
  CHECK(all_of(u >= 0 && u < 1));
  CHECK(is_near(u, 0.5, 0.29));
  CHECK(is_near(u < 0.1, 0.1, 0.3));
  CHECK(is_near(u.segment(1, n - 1) % u.segment(0, n - 1), 0.25, 0.3));
  CHECK(is_near(u % randu<T>(n, Seed{2}), 0.25, 0.23));
  CHECK(is_near(g, 0, 1));
  CHECK(is_near(g % g, 1, 1.42));
  CHECK(is_near(g > 2, 0.02275, 0.15));

  const Vector<std::complex<T>> z = randn<std::complex<T>>(n, Seed{1});
  CHECK(is_near(pow(abs(z), 2), 1, 1));
  CHECK(is_near(real(z) % imag(z), 0, 0.5));
}

TEST_CASE_TEMPLATE("16-bit uniform numbers stay below 1", H, float16, bfloat16) {
  const Vector<H> u = randu<H>(100000, Seed{1});
  CHECK(max(u).value() < 1);
  CHECK(max(u).value() > 0.99);
}

}  // TEST_SUITE("generators")
