// The last form of a generated kernel: its source, its grid and its arguments.
#pragma once

#include <lazuli/codegen/front/coefficient.hpp>
#include <lazuli/codegen/steps/array_ref.hpp>

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace lazuli::detail {

struct KernelText {
  std::string name;  // follows from the definition, so different kernels never share one
  std::vector<std::string_view> headers;  // the device headers that it needs
  std::string definition;
};

// One translation unit that needs no header, or nothing if there are no kernels.
std::string translation_unit(std::span<const KernelText> kernels);

struct TypedNumber {
  Coefficient value;
  ElementType type;
};

// Memory that belongs to the stream. Kernels find the counters at zero, and leave them so.
struct ScratchArea {
  enum class Kind : std::uint8_t { partial_sums, counters };

  Kind kind;
  Index offset = 0;
};

struct FailureWord {};

// A matrix or a batch of 16-bit elements, which the copy engine cuts into swizzled 64 × 64 boxes.
struct BoxedMatrix {
  Address origin;
  Shape shape;
  Index col_stride;
  Index member_stride;
};

// One number or pointer of an argument. An Index is known now, and the others only at each run.
struct Field {
  using Source = std::variant<Index, TypedNumber, Address, ScratchArea, FailureWord, BoxedMatrix>;

  // These are implicit, so that a list of fields reads like the struct that it fills.
  Field(Index value) : Field("Index", sizeof value, value) {}
  Field(int value) : Field("int", sizeof value, Index{value}) {}
  Field(std::nullptr_t /*null*/) : Field(Source(Index{0})) {}
  Field(const Address& address) : Field(Source(address)) {}
  Field(ScratchArea area) : Field(Source(area)) {}
  Field(FailureWord word) : Field(Source(word)) {}
  Field(const BoxedMatrix& matrix) : Field("const __grid_constant__ TensorMap", 128, matrix) {}
  Field(std::string its_type, Index its_bytes, Source its_source)
      : type(std::move(its_type)), bytes(its_bytes), source(std::move(its_source)) {}

  std::string type;  // as the kernel names it
  Index bytes;
  Source source;
  Index offset = 0;  // in its argument

 private:
  explicit Field(Source pointer) : Field("Pointer", sizeof(void*), std::move(pointer)) {}
};

// It both declares a parameter of the kernel and gives its argument, so the two cannot differ.
struct KernelParameter {
  std::string type;
  std::string name;
  std::vector<Field> fields;
  Index bytes = 0;
};

struct Grid {
  Index blocks;
  int threads;
  Index shared_bytes = 0;
  // The compiler leaves registers for so many blocks on each multiprocessor.
  std::optional<int> resident_blocks = {};
  Index partial_bytes = 0;  // these two are of the ScratchArea
  Index counter_bytes = 0;
  int cluster_blocks = 1;
};

struct Launch {
  KernelText kernel;
  Grid grid;
  std::vector<KernelParameter> parameters;
};

struct DeviceHeader {
  std::vector<std::string_view> includes;
  std::string_view text;  // without those lines
};

// The header <name>.cuh, embedded by cmake/EmbedDeviceHeaders.cmake.
DeviceHeader device_header(std::string_view name);

}  // namespace lazuli::detail
