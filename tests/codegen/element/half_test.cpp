// float16 and bfloat16, which are stored in 16 bits and computed in float.
#include "support/reference.hpp"

#include <bit>

using namespace lazuli;
using namespace support;

TEST_SUITE("half") {

namespace {

template <class H>
Matrix<H> in_half(const TestMatrix<float>& m) {
  Matrix<H> result(0, 0, m.view.layout());
  result = cast<H>(m.view);
  return result;
}

template <class E>
Reference widened(const E& e) {
  return reference_of(cast<float>(eval(e)));
}

}  // namespace

TEST_CASE("conversions round to nearest, ties to even, on the host and the device") {
  CHECK(std::bit_cast<std::uint16_t>(float16(1)) == 0x3c00);
  CHECK(std::bit_cast<std::uint16_t>(bfloat16(1)) == 0x3f80);
  const Vector<float> x{2049, 2051, 257, 259, 65520, 0x1p-24F, -infinity};
  Vector<float> y;
  run(y, cast<float>(cast<float16>(x)));
  CHECK(y.to_host() == std::vector<float>{2048, 2052, 257, 259, infinity, 0x1p-24F, -infinity});
  run(y, cast<float>(cast<bfloat16>(x)));
  CHECK(y.to_host() == std::vector<float>{2048, 2048, 256, 260, 65536, 0x1p-24F, -infinity});
  CHECK(all_of(isnan(cast<bfloat16>(x * not_a_number))));
}

TEST_CASE_TEMPLATE("elementwise work in every layout", H, float16, bfloat16) {
  for (const Index rows : {64, 67}) {
    const TestMatrix<float> a(rows, 40);
    const TestMatrix<float> b(rows, 40, row_major);
    const Matrix<H> A = in_half<H>(a);
    const Matrix<H> B = in_half<H>(b);
    Matrix<H> C;
    CHECK(routines_of(run(C, 2 * A + A)) == Routines{Routine::geam});
    CHECK(agree(widened(C), 3.0L * a.value()));
    run(C, A % B - relu(-abs(B)) / 2);
    CHECK(agree(widened(C), a.value().cwiseProduct(b.value())));
  }
}

TEST_CASE("a statement rounds once, at its end") {
  const Vector<float16> x{60000, 1};
  CHECK(listed((x + x) / 4) == std::vector<float16>{30000, 0.5});
  CHECK(((x + 0x1p-12) - x).at(1) == 0x1p-12F);
  CHECK(listed(sqrt(vstack(x % x, x))) == std::vector<float16>{60000, 1, std::sqrt(60000), 1});
  const Matrix<float16> H = ones<float16>(100000, 2);
  CHECK(all_of(H.t() * H / 1000 == 100));
  CHECK(all_of(eval(Scalar<float>(0.001) * H.t() * H) == 100));
  Vector<float16> many(100000);
  many.fill(3);
  CHECK(mean(many).value() == 3);
  CHECK(((many - sum(many) / 100000) + dot(many, many) / 900000).at(0) == 1);
  CHECK(norm(many.segment(0, 40000)).value() == 600);
}

TEST_CASE_TEMPLATE("products", H, float16, bfloat16) {
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    for (int mix = 0; mix < 8; ++mix) {
      const TestMatrix<float> a(9, 5, layouts[mix % 2]);
      const TestMatrix<float> b(7, 5, layouts[mix / 2 % 2]);
      const TestMatrix<float> c(9, 7, layouts[mix / 4]);
      const Matrix<H> A = in_half<H>(a);
      const Matrix<H> B = in_half<H>(b);
      Matrix<H> C = in_half<H>(c);
      const Plan plan = run(C, 2 * A * B.t() - C);
      CHECK(agree(widened(C), 2.0L * a.value() * b.value().transpose() - c.value()));
      CHECK(routines_of(plan) == Routines{Routine::gemm});
      CHECK(plan.steps().front().provider == "cublasLtMatmul");

      CHECK(agree(widened(A * B.row(1).t()), a.value() * b.value().row(1).transpose()));
      CHECK(agree(widened(A.col(0) * B.row(1)), a.value().col(0) * b.value().row(1)));
    }
  }
}

TEST_CASE_TEMPLATE("a long product is summed in float", H, float16, bfloat16) {
  const Matrix<H> A = ones<H>(8, 8192);
  CHECK(all_of(A * A.t() == 8192));
  CHECK(all_of(A * A.row(0).t() == 8192));
}

TEST_CASE("packed matrices and transforms take them too") {
  const Vector<float16> packed{1, 2, 3, 4, 5, 6};
  const Vector<float16> x{1, 2, 3};
  Vector<float16> y;
  run(y, spmat(packed, upper) * x);
  CHECK(listed(y) == std::vector<float16>{17, 23, 32});
  CHECK(dft(x).at(0) == cfloat(6));
}

}  // TEST_SUITE("half")
