// The same statements on split arrays. Every rank checks all the results.
#include "trial.hpp"

#include <lazuli/mpi.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  const lazuli::Group group;
  if (group.rank() > 0) {
    std::cout.setstate(std::ios::failbit);
  }
  return trials::run_statements({argv, argv + argc}, group.split());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
