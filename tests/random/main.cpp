#include "trial.hpp"

#include <iostream>

int main(int argc, char** argv) try {
  return trials::run_statements({argv, argv + argc}, lazuli::default_device());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
