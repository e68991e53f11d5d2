// Prints the default device, for the tests of LAZULI_DEVICE. The array lives until after main.
#include <lazuli/lazuli.hpp>

#include <iostream>

int main() try {
  static const lazuli::Vector<float> x{1, 2};
  std::cout << "on " << x.device() << '\n';
} catch (const lazuli::DeviceError& error) {
  std::cout << error.what() << '\n';
}
