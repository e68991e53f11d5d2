// One statement for a generated kernel, and one for the vendor's library.
#include <lazuli/lazuli.hpp>

#include <iostream>

using namespace lazuli;

#ifdef WITH_CU_FILE
#include "beside_thrust.hpp"
#endif

int main() try {
  const Matrix<float> A{{1, 2}, {3, 4}};
  const Matrix<float> C = A * A + abs(A - 3) % A;
  std::cout << "on " << C.device() << ":\n" << C << '\n';
#ifdef WITH_CU_FILE
  if (sum_beside_thrust(A * A + abs(A - 3) % A) != 2 * 62) {
    return 1;
  }
#endif
  return C.to_host(row_major) == std::vector<float>{9, 12, 15, 26} ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
