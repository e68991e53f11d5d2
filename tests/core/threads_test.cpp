// Threads that share operands and caches. scripts/check-release runs these under ThreadSanitizer.
#include "support/support.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <thread>

using namespace lazuli;
using namespace support;

TEST_SUITE("threads") {

namespace {

// Each of 8 threads has its own stream. Returns how many of their rounds were wrong.
int wrong_rounds(int rounds, const std::function<bool(int thread, int round)>& is_right) {
  std::atomic<int> wrong = 0;
  std::array<std::jthread, 8> threads;
  for (int thread = 0; thread < std::ssize(threads); ++thread) {
    threads.at(thread) = std::jthread([&, thread] {
      const Scope scope{Stream()};
      for (int round = 1; round <= rounds; ++round) {
        wrong += is_right(thread, round) ? 0 : 1;
      }
    });
  }
  threads = {};
  return wrong;
}

}  // namespace

TEST_CASE("transforms share their plans") {
  const Vector<float> x{1, 2, 3, 4};
  const auto is_right = [&](int thread, int round) {
    const auto t = static_cast<float>(1000 * thread + round);
    return dft(t * x).to_host() ==
           std::vector<cfloat>{10 * t, {-2 * t, 2 * t}, -2 * t, {-2 * t, -2 * t}};
  };
  CHECK(wrong_rounds(1000, is_right) == 0);
}

TEST_CASE("products, solves and graphs share operands, while one thread releases the caches") {
  const Matrix<double> A = ones<double>(64, 64);
  const Matrix<double> D = 2 * eye<double>(64);
  const Sparse<double> S(64, 64, {0, 5}, {3, 3}, {1, 2});
  const auto is_right = [&](int thread, int round) {
    if (thread == 0 && round % 10 == 0) {
      release_caches();
    }
    const Index n = 1 + (thread + round) % 3;
    Scalar<double> total = mean(A * A.block(0, 0, 64, n)) + sum(solve(D, S.t() * A.col(0)));
    capture([&] { total += norm(A.row(1)); })();
    return total.value() == 64 + 1.5 + 8;
  };
  CHECK(wrong_rounds(30, is_right) == 0);
}

TEST_CASE("each thread hears of its own failures, and of no others") {
  const std::array matrices{Matrix<float>{{2}}, Matrix<float>{{0}}};
  const auto is_right = [&](int thread, int /*round*/) {
    const Scope scope{Checks::deferred};
    try {
      return inv(matrices.at(thread % 2)).at(0, 0) == 0.5F && thread % 2 == 0;
    } catch (const NumericalError&) {
      return thread % 2 == 1;
    }
  };
  CHECK(wrong_rounds(30, is_right) == 0);
}

TEST_CASE("each thread draws its own random numbers") {
  std::array<std::vector<double>, 8> draws;
  const auto draw = [&](int thread, int /*round*/) {
    draws.at(thread) = randn<double>(1000).to_host();
    return true;
  };
  wrong_rounds(1, draw);
  std::ranges::sort(draws);
  CHECK(std::ranges::adjacent_find(draws) == draws.end());
}

TEST_CASE("statements that are large enough to be shared out") {
  const Vector<double> x = ones<double>(200'000);
  const auto is_right = [&](int thread, int round) {
    return sum(eval(thread * x + round)).value() == 200'000 * (thread + round);
  };
  CHECK(wrong_rounds(5, is_right) == 0);
}
}  // TEST_SUITE("threads")
