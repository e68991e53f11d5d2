// What `explain` returns.
#pragma once

#include <lazuli/codegen/plan/routine.hpp>
#include <lazuli/core/shape.hpp>

#include <iosfwd>
#include <string>
#include <vector>

namespace lazuli {

// The back end that a plan is described for.
enum class Target : std::uint8_t { cpu, cuda };

struct Step {
  // `dst` (`dst0`, `dst1`, ... in a fuse), an operand (`in0`, `in1`, ... as they first appear) or a
  // temporary (`tmp0`, ...).
  struct Array {
    std::string name;
    Index rows;
    Index cols;
  };

  Routine routine;
  std::string provider;  // such as "cublasSgemm", "generated kernel" or "Eigen"
  std::string reason;    // why a generated kernel stands in for the vendor's routine, if it does
  std::vector<Array> outputs;  // several where statements are fused
  std::vector<Array> inputs;
  Index flops;
  Index bytes;  // each input read once and the output written once
};

class Plan {
 public:
  Plan(std::vector<Step> steps, Index temporary_bytes, std::string source);

  [[nodiscard]] const std::vector<Step>& steps() const& { return steps_; }
  // By value, so that `for (auto& step : explain(C, e).steps())` does not dangle.
  [[nodiscard]] std::vector<Step> steps() && { return std::move(steps_); }
  [[nodiscard]] Index flops() const;
  [[nodiscard]] Index bytes() const;
  // Intermediate results. A routine's own workspace is not counted.
  [[nodiscard]] Index temporary_bytes() const { return temporary_bytes_; }
  // The generated kernels as one self-contained CUDA file; empty if there are none.
  [[nodiscard]] std::string source() const { return source_; }
  [[nodiscard]] std::string graphviz() const;

 private:
  std::vector<Step> steps_;
  Index temporary_bytes_;
  std::string source_;
};

// Prints a table.
std::ostream& operator<<(std::ostream& out, const Plan& plan);

}  // namespace lazuli
