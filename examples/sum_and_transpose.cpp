// Two statements that are one geam each.
#include "verdict.hpp"

using namespace lazuli;

int main() {
  const Matrix<float> A{{1, 4, 7}, {2, 5, 8}, {3, 6, 9}};
  const Matrix<float> B = 10 * A;
  Matrix<float> C;
  const Eigen::Matrix3d a{{1, 4, 7}, {2, 5, 8}, {3, 6, 9}};
  Verdict verdict;

  static_assert(lowers_to<decltype(2 * A + B), Routine::geam>);
  C = 2 * A + B;
  std::cout << "2*A + B on " << C.device() << '\n' << C << '\n';
  verdict.check("2*A + B", C, 2 * a + 10 * a);

  static_assert(lowers_to<decltype(A.t()), Routine::geam>);
  C = A.t();
  std::cout << "\nA.t()\n" << C << '\n';
  verdict.check("A.t()", C, a.transpose());
  return verdict.exit_code();
}
