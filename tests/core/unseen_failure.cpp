// Ends before any wait, with a failure that a replay has deferred.
#include <lazuli/lazuli.hpp>

int main() {
  const lazuli::Matrix<float> A{{1, 2}, {2, 4}};
  lazuli::Matrix<float> X(2, 2);
  lazuli::capture([&] { X = inv(A); })();
}
