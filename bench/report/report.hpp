// The benchmark's tables, in Markdown.
#pragma once

#include "manual.hpp"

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

// It stands above each table from here on.
void name_machine(const std::string& sentences);
void print_heading(const std::string& title);
void print_heading(const std::string& title, const char* columns, const char* rule);
void print(const Row& row);
void print_cells(const std::vector<std::string>& cells);
// Those that were printed since the last call.
std::vector<Table> take_tables();

std::string host_in_words();
std::string threads_in_words();
void on_threads(int threads, const std::function<void()>& work);
void on_one_thread_and_all(const std::function<void()>& work);

// A row whose result is wrong ends the run.
void require(bool is_right, const std::string& work);

double median(std::vector<double> values);
double wall_micros(const std::function<void()>& work);

// Medians of `rounds` timings each. They take turns, so that drift in clocks or load hits both.
std::pair<double, double> in_turns(int rounds, const std::function<double()>& ours,
                                   const std::function<double()>& theirs);

void run_race_rows();
void run_gpu_rows();
void run_array_rows();
void run_loop_rows();
void run_matmul_rows();
void run_pair_rows();
void run_product_rows();
void run_rewrite_rows();
void run_solver_rows();
void run_shape_rows();
void run_member_rows();
void run_singular_rows();
void run_sparse_rows();
void run_iterative_rows();
void run_gradient_rows();
void run_structure_rows();
void run_transform_rows();
void run_cpu_rows();
void run_lapack_rows();
void run_band_rows();
void run_block_rows();
void run_file_rows();
void run_compile_rows();
void run_planning_rows();
void run_linnea_rows();

}  // namespace bench
