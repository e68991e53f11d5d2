#define DOCTEST_CONFIG_IMPLEMENT
#include "ranks.hpp"

#include <iostream>

namespace ranks {
namespace {

const Group* current = nullptr;

// The other ranks are left in a collective, and the job has to end all the same.
// This returns on the rank that leaves by returning.
void leave_early(std::string_view how) {
  const Vector<double> x(9, group().split());
  if (group().rank() == 1) {
    std::cerr << "rank 1 is leaving\n";
    if (how == "exit") {
      std::exit(0);  // NOLINT(concurrency-mt-unsafe): that is what is tested
    }
    if (how == "throw") {
      throw std::runtime_error("on purpose");
    }
    return;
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
  if (argc > 2 && argv[1] == std::string_view("leave")) {
    ranks::leave_early(argv[2]);
    return 0;
  }
  return doctest::Context(argc, argv).run();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
