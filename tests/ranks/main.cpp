#define DOCTEST_CONFIG_IMPLEMENT
#include "ranks.hpp"

#include <iostream>

namespace ranks {
namespace {

const Group* current = nullptr;

// The other ranks are left in a collective, and the job has to end all the same.
void leave_by_an_exception() {
  const Vector<double> x(9, group().split());
  if (group().rank() == 1) {
    std::cerr << "rank 1 is leaving\n";
    throw std::runtime_error("on purpose");
  }
  const double total = sum(x).value();
  std::cerr << "a rank went on with " << total << '\n';
}

}  // namespace

const Group& group() { return *current; }

}  // namespace ranks

int main(int argc, char** argv) try {
  const lazuli::Group group;
  ranks::current = &group;
  if (argc > 1 && argv[1] == std::string_view("leave")) {
    ranks::leave_by_an_exception();
  }
  return doctest::Context(argc, argv).run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
