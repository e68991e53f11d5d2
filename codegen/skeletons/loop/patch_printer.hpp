// A stage as the formula and the arrays that Patch::run takes.
#pragma once

#include <lazuli/codegen/skeletons/common/stage_printer.hpp>
#include <lazuli/codegen/skeletons/loop/tuning.hpp>

namespace lazuli::detail {

std::vector<Value> pairs_in(const Stage& stage);

// Defines the lambda `finish`, which writes result k.
void write_finish(const LoopKernel& loop, LaunchBuilder& launch);

std::string patch_type(const PatchShape& patch);

class PatchPrinter {
 public:
  // The formula's first parameter is `given`, if there is one. The stage reads it as a result.
  PatchPrinter(const Stage& stage, const std::string& prefix, std::vector<Stencil> stencils = {},
               std::optional<ElementType> given = {});

  [[nodiscard]] const StagePrinter& names() const { return printer_; }

  // Adds the parameters, and defines a lambda. What is the same for every element is computed
  // outside it.
  void write_formula(const std::string& result_type, const std::string& result,
                     LaunchBuilder& launch) const;
  // Each follows a comma, and they match the formula's other parameters.
  void write_arrays(Index rows, Index width, LaunchBuilder& launch) const;

 private:
  [[nodiscard]] std::string parameters() const;
  [[nodiscard]] std::string line_of(Value value) const;

  const Stage& stage_;
  StagePrinter printer_;
  std::vector<Stencil> stencils_;
  std::optional<ElementType> given_;
};

}  // namespace lazuli::detail
