#include <lazuli/codegen/steps/calls/call.hpp>

#include <lazuli/core/text.hpp>

#include <cctype>

namespace lazuli::detail {
namespace {

char small_letter_of(ElementType type) { return static_cast<char>(std::tolower(letter_of(type))); }

}  // namespace

char letter_of(ElementType type) {
  return std::string_view("SDCZ").at(static_cast<std::size_t>(type));
}

std::string blas_name(Target target, ElementType type, std::string_view routine) {
  return target == Target::cuda ? text("cublas", letter_of(type), routine)
                                : text("cblas_", small_letter_of(type), routine);
}

std::string lapacke_name(ElementType type, std::string_view routine) {
  return text("LAPACKE_", small_letter_of(type), routine);
}

std::string own_name(Target target, std::string_view on_cpu) {
  return std::string(target == Target::cuda ? "generated kernel" : on_cpu);
}

std::vector<ArrayRef> those_present(std::initializer_list<std::optional<ArrayRef>> arrays) {
  std::vector<ArrayRef> present;
  for (const std::optional<ArrayRef>& array : arrays) {
    if (array) {
      present.push_back(*array);
    }
  }
  return present;
}

void Accesses::add(const Stage& stage) {
  outputs.insert(outputs.end(), stage.outputs.begin(), stage.outputs.end());
  inputs.insert(inputs.end(), stage.inputs.begin(), stage.inputs.end());
  inputs.insert(inputs.end(), stage.tables.begin(), stage.tables.end());
}

}  // namespace lazuli::detail
