// Peers that are written in Python.
#pragma once

#include <array>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bench {

// The number on each of so many lines that a script in bench/peers/ prints. There are none
// without its packages, or outside the root of the repository.
inline std::vector<std::optional<double>> printed_by(const std::string& script, std::size_t lines) {
  const std::string command = "python3 bench/peers/" + script;
  // NOLINTNEXTLINE(bugprone-command-processor, cert-env33-c): no user's text is in the command
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  std::vector<std::optional<double>> numbers(lines);
  std::array<char, 64> line{};
  for (std::optional<double>& number : numbers) {
    if (pipe && std::fgets(line.data(), line.size(), pipe.get()) != nullptr) {
      number = std::stod(line.data());
    }
  }
  return numbers;
}

}  // namespace bench
