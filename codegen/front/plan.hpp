// What `explain` returns.
#pragma once

#include <lazuli/codegen/front/routine.hpp>

#include <iosfwd>
#include <string>
#include <vector>

namespace lazuli {

// The back end that a plan is described for.
enum class Target : std::uint8_t { cpu, cuda };

struct Step {
  // `dst` (`dst0`, `dst1`, ... in a fuse or a capture), an operand (`in0`, `in1`, ... as they first
  // appear) or a temporary (`tmp0`, ...).
  struct Array {
    std::string name;
    Index rows;
    Index cols;
    Index count = 1;  // of a batch
  };

  Routine routine;
  std::string provider;  // such as "cublasSgemm", "generated kernel" or "cblas_sgemm"
  std::string reason;    // why a generated kernel stands in for the vendor's routine, if it does
  std::vector<Array> outputs;  // several where statements are fused
  std::vector<Array> inputs;
  Index flops;
  Index bytes;  // each input read once and the output written once
};

// clang-format off
#define LAZULI_REWRITES(ROW) \
  ROW(regrouping) ROW(sharing) ROW(distribution) ROW(accumulation) ROW(part) ROW(scaling) \
  ROW(symmetry) ROW(structure) ROW(solve) ROW(convolution) ROW(forwarding) ROW(blocking) \
  ROW(streaming) ROW(densifying) ROW(gathering) ROW(ring)
// clang-format on

// Something that a plan does otherwise than it was written. docs/lowering.md has the identities.
struct Rewrite {
#define LAZULI_ENUMERATOR(name) name,
  enum class Kind : std::uint8_t { LAZULI_REWRITES(LAZULI_ENUMERATOR) };
#undef LAZULI_ENUMERATOR

  Kind kind;
  std::string detail;

  bool operator==(const Rewrite&) const = default;
};

std::ostream& operator<<(std::ostream& out, Rewrite::Kind kind);

class Plan {
 public:
  Plan(std::vector<Step> steps, std::vector<Rewrite> rewrites, Index flops_as_written,
       Index temporary_bytes, std::string source);

  [[nodiscard]] const std::vector<Step>& steps() const& { return steps_; }
  // By value, so that `for (auto& step : explain(C, e).steps())` does not dangle.
  [[nodiscard]] std::vector<Step> steps() && { return std::move(steps_); }
  [[nodiscard]] std::vector<Rewrite> rewrites() const { return rewrites_; }
  [[nodiscard]] Index flops() const;
  // With every product and inverse formed in full, where and as often as it stands.
  [[nodiscard]] Index flops_as_written() const { return flops_as_written_; }
  [[nodiscard]] Index bytes() const;
  // Intermediate results and, if the arrays are on a GPU, cuSOLVER's workspace.
  [[nodiscard]] Index temporary_bytes() const { return temporary_bytes_; }
  // The generated kernels as one self-contained CUDA file; empty if there are none.
  [[nodiscard]] std::string source() const { return source_; }
  [[nodiscard]] std::string graphviz() const;

 private:
  std::vector<Step> steps_;
  std::vector<Rewrite> rewrites_;
  Index flops_as_written_;
  Index temporary_bytes_;
  std::string source_;
};

// Prints a table.
std::ostream& operator<<(std::ostream& out, const Plan& plan);

}  // namespace lazuli
