// The benchmark's table, in Markdown.
#pragma once

#include <lazuli/core/text.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench {

using lazuli::detail::text;

struct Row {
  std::string work;
  double micros;
  std::string baseline = {};  // what it is compared with, timed in the same run
  std::optional<double> baseline_micros = {};
  std::optional<double> of_copy = {};
  std::string target = {};
};

void print_heading(const std::string& title);
void print(const Row& row);

// A row whose result is wrong ends the run.
void require(bool is_right, const std::string& work);

double median(std::vector<double> values);
double wall_micros(const std::function<void()>& work);

// Medians of `rounds` timings each. They take turns, so that drift in clocks or load hits both.
std::pair<double, double> in_turns(int rounds, const std::function<double()>& ours,
                                   const std::function<double()>& theirs);

void run_gpu_rows();
void run_product_rows();
void run_rewrite_rows();
void run_solver_rows();
void run_structure_rows();
void run_transform_rows();
void run_cpu_rows();
void run_file_rows();
void run_compile_rows();

}  // namespace bench
