// The CPU back end's threads and its BLAS, beside the rest of the machine.
#include "support/systems.hpp"

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace lazuli;
using namespace support;

TEST_SUITE("process") {

namespace {

// Large enough for both our threads and the BLAS's.
bool large_statements_are_right() {
  const Matrix<double> A = ones<double>(600, 600);
  return sum(2 * A + 1).value() == 1'080'000 && all_of(eval(A * (A + 1)) == 1200).value() &&
         abs(solve(A + eye(), A.col(0)) - 1.0 / 601).at(5) < 1e-10;
}

Index thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

}  // namespace

TEST_CASE("the child of a fork computes too") {
  REQUIRE(large_statements_are_right());
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(large_statements_are_right() ? 0 : 1);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(large_statements_are_right());
}

TEST_CASE("a child draws other random numbers than its parent") {
  const auto drawn = [] {
    const Scope scope{Device::cpu()};
    return randu<double>(1).at(0);
  };
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const pid_t child = fork();
  const double own = drawn();
  if (child == 0) {
    _exit(write(ends[1], &own, sizeof own) > 0 ? 0 : 1);
  }
  double childs = own;
  CHECK(read(ends[0], &childs, sizeof childs) == sizeof childs);
  CHECK(childs != own);
  CHECK(waitpid(child, nullptr, 0) == child);
  close(ends[0]);
  close(ends[1]);
}

TEST_CASE("our threads and the BLAS's do not multiply") {
  REQUIRE(large_statements_are_right());
  const Batch<double> Q = randn<double>(16, 200, 200) + 50 * eye();
  CHECK(max(max(abs(solve(Q, Q * Q) - Q))).value() < 1e-9);
  CHECK(thread_count() <= 2 * Index{std::max(omp_get_num_procs(), omp_get_max_threads())});
}

// Some builds of OpenBLAS pick a kernel that is wrong on a processor newer than they are. Setting
// OPENBLAS_CORETYPE chooses another.
TEST_CASE_TEMPLATE("the BLAS's kernels are right on this processor", T, ALL_ELEMENT_TYPES) {
  for (const Index n : {7, 48, 131, 400}) {
    INFO(n);
    const Reference a = general<T>(n, n);
    const Reference b = fractions<T>(n, 35);
    const Matrix<T> B = matrix_of<T>(b);
    for (const Layout layout : layouts) {
      const Matrix<T> A = matrix_of<T>(a, layout);
      CHECK(error_ratio(A * B, a * b) < pass_mark);
      CHECK(error_ratio(B.h() * B, b.adjoint() * b) < pass_mark);
      CHECK(residual_ratio(a, solve(A, B), b) < pass_mark);
    }
  }
}

}  // TEST_SUITE("process")
