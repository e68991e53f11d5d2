// How steps reach the arrays of a sparse matrix.
#pragma once

#include <lazuli/codegen/steps/array_ref.hpp>

namespace lazuli::detail {

inline Address address_of(const SparseRows& rows, SparseArray::Part part) {
  return {BufferKind::operand, rows.matrix, 0, {part, rows.order, rows.share}};
}

// Where the elements that an array has at the entries of these rows lie in order, if they do.
std::optional<Address> values_in_order(const ArrayRef& array, const SparseRows& rows);

}  // namespace lazuli::detail
