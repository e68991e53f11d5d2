// What explain reports. None of it needs a GPU.
#include "support/support.hpp"

#include <sstream>
#include <thread>

using namespace lazuli;
using namespace support;

TEST_SUITE("explain") {

TEST_CASE("steps, providers and costs") {
  const Matrix<float> A(100, 50);
  const Matrix<float> B(50, 20);
  const Vector<float> x(20);
  const Vector<float> y;
  const Plan plan = explain(y, A * B * x, Target::cuda);
  CHECK(y.size() == 0);
  CHECK(routines_of(plan) == Routines{Routine::gemv, Routine::gemv});
  CHECK(plan.flops() == 2 * (50 * 20 + 100 * 50));
  CHECK(plan.bytes() == 4 * (50 * 20 + 20 + 50 + 100 * 50 + 50 + 100));
  CHECK(plan.temporary_bytes() == 4 * 50);
  CHECK(plan.source().empty());

  std::ostringstream table;
  table << plan;
  check_words(table.str(), {"cublasSgemv", "tmp0 50×1 <- in1 50×20, in2 20×1", "12000"});
  check_words(plan.graphviz(), {"digraph", "in1 -> step1", "step1 -> step2"});
  CHECK(explain(y, A * B * x, Target::cpu).steps().front().provider == "Eigen");
  CHECK(explain(A, A * B * B.t(), Target::cpu).steps().back().provider == "cblas_sgemm");
}

TEST_CASE("a replaced vendor routine comes with its reason") {
  const Vector<double> packed(6);
  Vector<double> y(3);
  const auto step = [&] {
    return explain(y, spmat(packed, upper) * eval(y), Target::cuda).steps().front();
  };
  CHECK(step().provider == "generated kernel");
  check_words(step().reason, {"cuBLAS"});
  {
    const Scope scope{Kernels::vendor};
    CHECK(step().provider == "cublasDspmv");
    std::string elsewhere;
    std::jthread([&] { elsewhere = step().provider; }).join();
    CHECK(elsewhere == "generated kernel");
  }
  CHECK(step().provider == "generated kernel");
}

TEST_CASE("numbers and sizes are arguments, not source") {
  const auto source = [](Index n, float s) {
    const Matrix<float> A(n, n);
    return explain(Matrix<float>(), s * (A % A) + 1, Target::cuda).source();
  };
  check_words(source(8, 2), {"__global__"});
  CHECK(source(8, 2) == source(64, 3));
}

TEST_CASE("explain refuses what assignment would") {
  Matrix<float> A(2, 3);
  CHECK_ERROR(explain(A.block(0, 0, 2, 2), A + A), ShapeError, "2×2", "2×3");
}

TEST_CASE("a float product is cut into pieces only where that gains") {
  const Matrix<float> A(2048, 2048, Device::cpu());
  const Matrix<float> C;
  const auto provider_of = [&](const auto& e) {
    const Plan plan = explain(C, e, Target::cuda);
    check_kernels_compile(plan);
    return plan.steps().back().provider;
  };
  CHECK(provider_of(A * A) == "generated kernel");
  CHECK(explain(C, A * A, Target::cuda).temporary_bytes() <= A.size() * 12 * 101 / 100);
  CHECK(provider_of(A.block(0, 0, 100, 100) * A.block(0, 0, 100, 100)) == "cublasSgemm");
  CHECK(provider_of(A.block(0, 0, 2048, 40) * A.block(0, 0, 40, 2048)) == "cublasSgemm");
  {
    const Scope scope{Precision::split};
    CHECK(provider_of(A * A) == "generated kernel");
  }
  const Scope scope{Kernels::vendor};
  CHECK(provider_of(A * A) == "cublasSgemm");
}

TEST_CASE("a 16-bit product leaves cuBLAS only to save a pass or for its alignment") {
  const Matrix<float16> A(4096, 4096, Device::cpu());
  const Vector<float16> x(4096, Device::cpu());
  const Matrix<float16> C;
  const auto is_tiled = [&](const auto& e) {
    return explain(C, e, Target::cuda).source().find("WideHalves") != std::string::npos;
  };
  CHECK(is_tiled(abs(A * A)));
  CHECK(is_tiled(A.block(1, 0, 4095, 4096) * A));
  CHECK_FALSE(is_tiled(A * A));
  CHECK_FALSE(is_tiled(A - ones<float16>(4096) * x.t()));
}

}  // TEST_SUITE("explain")
