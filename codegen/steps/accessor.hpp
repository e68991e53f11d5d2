// How a loop reads or writes an array. The GPU has a type for each in access.cuh.
#pragma once

#include <lazuli/codegen/steps/stage.hpp>

namespace lazuli::detail {

enum class Accessor : std::uint8_t {
  contiguous,
  transposed,
  repeated,
  strided,
  counter,
  packed,
  mirrored,
  mapped,  // these two are looked up
  sparse,
};

Accessor accessor_for(const ArrayRef& ref);
// The same for an input, which is mirrored if it is packed, unless the stage keeps to its triangle.
Accessor accessor_in(const Stage& stage, const ArrayRef& ref);

}  // namespace lazuli::detail
