// y = alpha*A*x + beta*y with A symmetric and packed, x strided and y reversed.
#include "verdict.hpp"

using namespace lazuli;

int main() {
  const Matrix<float> A{{1, 2, 3, 4}, {2, 5, 6, 7}, {3, 6, 8, 9}, {4, 7, 9, 10}};
  const Vector<float> spaced{1, 0, 2, 0, 3, 0, 4};
  const auto x = vector_view(spaced.data(), 4, 2);
  const float alpha = 2;
  const float beta = 3;
  const Eigen::VectorXcd expected = alpha * to_reference(A) * Eigen::Vector4cd(1, 2, 3, 4) +
                                    beta * Eigen::Vector4cd(40, 30, 20, 10);

  Verdict verdict;
  for (const Triangle triangle : {upper, lower}) {
    const char* name = triangle == upper ? "upper" : "lower";
    const Vector<float> Ap = pack(A, triangle);
    Vector<float> backwards{10, 20, 30, 40};
    const auto y = backwards.reversed();

    static_assert(lowers_to<decltype(alpha * spmat(Ap, triangle) * x + beta * y), Routine::spmv>);
    y = alpha * spmat(Ap, triangle) * x + beta * y;

    std::cout << name << " triangle: " << Ap.t() << "\ny: " << y.t() << '\n';
    verdict.check(name, y, expected);
  }
  return verdict.exit_code();
}
