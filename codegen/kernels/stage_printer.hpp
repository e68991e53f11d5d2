// One stage of a kernel as pieces of CUDA source.
#pragma once

#include <lazuli/codegen/kernels/kernel.hpp>

#include <string>

namespace lazuli::detail {

std::string type_name(ElementType type);
const char* half_name(Triangle triangle);

// Stages share a function, so the names of each have a prefix.
class StagePrinter {
 public:
  // `reduced` has the result of each accumulator.
  StagePrinter(const KernelStage& stage, std::string prefix, std::vector<std::string> reduced = {})
      : stage_(stage), prefix_(std::move(prefix)), reduced_(std::move(reduced)) {}

  [[nodiscard]] std::string name(const char* kind) const { return prefix_ + kind; }
  [[nodiscard]] std::string name(const char* kind, std::size_t k) const;
  [[nodiscard]] std::string call(const std::string& function,
                                 const std::vector<Value>& operands) const;
  // Each after a comma.
  [[nodiscard]] std::string parameters() const;
  [[nodiscard]] std::string number_parameters() const;
  // Defines the value; `loaded` is what it is if it comes from an array.
  [[nodiscard]] std::string line(Value value, const char* indent, const std::string& loaded) const;
  // That element of the array which the value loads, if it is a load.
  [[nodiscard]] std::string element(Value value, const char* indices) const;
  [[nodiscard]] std::string output(std::size_t k) const;

 private:
  [[nodiscard]] std::string computed(Value value) const;
  [[nodiscard]] std::string user_function(Value value) const;

  const KernelStage& stage_;
  std::string prefix_;
  std::vector<std::string> reduced_;
};

// The type of the accumulators' joint state.
std::string state_type(const PassKernel& kernel);

// The stage's arguments, each after a comma.
std::string body_parameters(const PassKernel& kernel);
std::string finish_parameters(const PassKernel& kernel);

// Statements that define the lambdas `formula` and `finish`, as the skeletons call them.
std::string formula_definition(const PassKernel& kernel);
std::string finish_definition(const PassKernel& kernel);

// The accessors that match the parameters of `formula`, each after a comma.
std::string formula_arrays(const PassKernel& kernel);

}  // namespace lazuli::detail
