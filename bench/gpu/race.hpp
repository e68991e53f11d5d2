// Whole programs, written as the manual teaches. bench/peers/race.py has the same ones for the
// peers.
#pragma once

#include <lazuli/lazuli.hpp>

#include <functional>
#include <span>

namespace bench {

// It runs the program on inputs that it holds, and gives the result that is compared.
using Program = std::function<lazuli::Matrix<double>()>;

struct Entrant {
  const char* name;  // of its function in race.py
  const char* work;
  Program (*with_its_inputs)();
  double tolerance;  // in the 2-norm, beside the peer's result
};

std::span<const Entrant> entrants();

}  // namespace bench
