// Writes a kernel and its arguments together.
#pragma once

#include <lazuli/codegen/skeletons/common/launch.hpp>
#include <lazuli/codegen/target/machine.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

std::string type_name(ElementType type);
const char* triangle_name(Triangle triangle);

// The fields of a device::Array or a device::Counter, and with a lookup those of a
// device::LookedUp.
std::vector<Field> fields_of(const ArrayRef& array);
// Those of a device::Mapped, of a device::CsrPattern, and of a device::Csr.
std::vector<Field> fields_of(const Address& origin, device::IndexMap map, device::Band band);
std::vector<Field> fields_of(const SparseRows& rows);
std::vector<Field> fields_of(const SparseRows& rows, const Address& values);

inline Field pointer_to(const std::optional<ArrayRef>& array) {
  return array ? Field(array->address) : Field(nullptr);
}

// An enumerator of one byte.
template <class Enum>
Field enumerator(const char* type, Enum value) {
  static_assert(sizeof value == 1);
  return {type, 1, static_cast<Index>(value)};
}

class LaunchBuilder {
 public:
  // The kernel is named after its skeleton's header.
  explicit LaunchBuilder(std::string_view skeleton) : headers_{skeleton, "parameters"} {}

  void include(std::string_view header) { headers_.push_back(header); }

  // Each of these adds a parameter.
  void add(std::string name, const Field& number) { add(number.type, std::move(name), {number}); }
  void add(std::string name, const Coefficient& number, ElementType type);
  void add(std::string type, std::string name, std::vector<Field> fields);

  template <class... Parts>
  void write(const Parts&... parts) {
    body_ += text(parts...);
  }

  [[nodiscard]] Launch finish(const Grid& grid, const Machine& machine) const;

 private:
  std::vector<std::string_view> headers_;
  std::vector<KernelParameter> parameters_;
  std::string body_;
};

}  // namespace lazuli::detail
