// Prints the formulas of a product as the functions that its kernels take.
#pragma once

#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/steps/calls/tiled.hpp>

namespace lazuli::detail {

enum class Reads : std::uint8_t {
  often,
  seldom,        // by plain strides, so that the kernel serves every layout
  by_fragments,  // with the strides of 0 and 1 written out, so that a thread's equal loads merge
};

// It adds the stage's parameters. What it prints needs a `member`, and moves runs of that width.
class HolePrinter {
 public:
  HolePrinter(const Stage& stage, const std::string& name, Index width, Reads reads,
              LaunchBuilder& launch);

  // If there is a type for the sum, each element is a function of that.
  std::string formula(const std::string& sum = {});
  std::string output();

 private:
  std::string plain(const ArrayRef& array, const std::string& parameter);

  const Stage& stage_;
  StagePrinter printer_;
  Index width_;
  Reads reads_;
  LaunchBuilder& launch_;
};

// Defines a function from a member to that value.
void write_for_a_member(const std::string& name, const std::string& value, LaunchBuilder& launch);

// These define `factors` and `result`. They need `form` and `panel`.
void write_factors(const Stage& left, const Stage& right, Reads reads, LaunchBuilder& launch);
void write_result(const TiledProduct& call, LaunchBuilder& launch);

}  // namespace lazuli::detail
