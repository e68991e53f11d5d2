#include "report.hpp"

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

std::string fixed(std::optional<double> value, int decimals) {
  return value ? text(std::fixed, std::setprecision(decimals), *value) : "";
}

std::string micros(std::optional<double> value) { return fixed(value, value < 1000 ? 1 : 0); }

struct Report {
  std::string machine;
  std::vector<Table> tables;

  void add(const std::string& lines) {
    tables.back().body += lines;
    std::cout << lines << std::flush;
  }
};

Report& report() {
  static Report only;
  return only;
}

}  // namespace

void name_machine(const std::string& sentences) { report().machine = sentences; }

void print_heading(const std::string& title, const char* columns, const char* rule) {
  report().tables.push_back({"### " + title, ""});
  std::cout << "\n### " << title << "\n\n";
  report().add(text(report().machine, "\n\n", columns, '\n', rule, '\n'));
}

void print_heading(const std::string& title) {
  print_heading(title, "| Work | lazuli, µs | Of copy | Beside | µs | Ratio |",
                "|---|--:|--:|---|--:|--:|");
}

void print_cells(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) {
    line += text(' ', cell, " |");
  }
  report().add(line + '\n');
}

void print(const Row& row) {
  const auto ratio =
      row.baseline_micros ? std::optional(row.micros / *row.baseline_micros) : std::nullopt;
  print_cells({row.work, micros(row.micros), fixed(row.of_copy, 2), row.baseline,
               micros(row.baseline_micros), fixed(ratio, 3)});
  // It is for those who tune lazuli, and stays out of the manual.
  if (!row.target.empty()) {
    std::cout << "  target: " << row.target << '\n';
  }
}

std::vector<Table> take_tables() { return std::exchange(report().tables, {}); }

void require(bool is_right, const std::string& work) {
  if (!is_right) {
    throw std::runtime_error("wrong result: " + work);
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double wall_micros(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

std::pair<double, double> in_turns(int rounds, const std::function<double()>& ours,
                                   const std::function<double()>& theirs) {
  ours();
  theirs();
  std::vector<double> our_times;
  std::vector<double> their_times;
  for (int round = 0; round < rounds; ++round) {
    our_times.push_back(ours());
    their_times.push_back(theirs());
  }
  return {median(our_times), median(their_times)};
}

}  // namespace bench
