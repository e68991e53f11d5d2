#include "trial.hpp"

#include <lazuli/core/text.hpp>

#include <unistd.h>

#include <csignal>
#include <iostream>
#include <sstream>

namespace {

using lazuli::detail::text;
using trials::Index;

// The program that repeats the trial under way, kept ready in case it crashes.
std::string_view reproducer;

extern "C" void report_crash(int signal) {
  [[maybe_unused]] const auto written = write(STDOUT_FILENO, reproducer.data(), reproducer.size());
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

std::string program_for(const trials::Statement& statement, std::uint64_t seed) {
  return text("#include \"trial.hpp\"\nusing namespace trials;\nvoid statement(Trial& trial) {",
              statement.source, "}\nint main() { return reproduce(", seed, ", statement); }\n");
}

void print_as_comment(const std::string& lines) {
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) {
    std::cout << "// " << line << '\n';
  }
}

bool passes(const trials::Statement& statement, Index shapes, lazuli::Device device,
            trials::Tally& tally) {
  for (Index shape = 0; shape < shapes; ++shape) {
    const std::uint64_t seed = statement.number * Index{1000} + shape;
    const std::string program = program_for(statement, seed);
    reproducer = program;
    trials::Trial trial(seed, device);
    try {
      statement.run(trial);
    } catch (const std::exception& error) {
      print_as_comment(text("FAILED: statement ", statement.number, " on ",
                            lazuli::default_device(), ": ", error.what(), "\n",
                            trial.description()));
      std::cout << program << '\n' << std::flush;
      return false;
    }
    tally.elements += trial.tally().elements;
    tally.sharp += trial.tally().sharp;
  }
  return true;
}

}  // namespace

int trials::run_statements(std::span<char*> arguments, lazuli::Device device) {
  const auto argument = [&](std::size_t k, Index otherwise) {
    return k < arguments.size() ? std::stol(arguments[k]) : otherwise;
  };
  const Index shapes = argument(1, 20);
  const Index part = argument(2, 0);
  const Index parts = argument(3, 1);
  for (const int signal : {SIGSEGV, SIGABRT, SIGFPE}) {
    static_cast<void>(std::signal(signal, report_crash));
  }

  Index run = 0;
  Index failed = 0;
  trials::Tally tally;
  for (const trials::Statement& statement : trials::statements()) {
    if (statement.number % parts == part) {
      ++run;
      failed += passes(statement, shapes, device, tally) ? 0 : 1;
    }
  }
  reproducer = {};
  std::cout << "// " << run << " statements on " << shapes << " shapes each, on "
            << lazuli::default_device() << ": " << failed << " failed. " << tally.sharp << " of "
            << tally.elements << " elements had a sharp bound.\n";
  // Loose bounds would pass anything.
  return failed == 0 && 5 * tally.sharp > 4 * tally.elements ? EXIT_SUCCESS : EXIT_FAILURE;
}
