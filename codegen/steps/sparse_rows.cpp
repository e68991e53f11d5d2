#include <lazuli/codegen/steps/sparse_rows.hpp>

namespace lazuli::detail {

std::optional<Address> values_in_order(const ArrayRef& array, const SparseRows& rows) {
  if (!array.lookup || array.lookup->scheme != StorageScheme::sparse || array.lookup->first != 0) {
    return std::nullopt;
  }
  const SparseRows& own = array.lookup->rows;
  const Strided upright{own.sparsity.shape, 1, device::next_column};
  if (rows == own && array.strided.walks_like(upright)) {
    return array.address;
  }
  // Only a matrix's own values are kept in both orders.
  const bool is_transposed = rows == own.flipped(transposing) &&
                             array.strided.walks_like(upright.transposed()) &&
                             array.address == address_of(own, SparseArray::Part::values);
  return is_transposed ? std::optional(address_of(rows, SparseArray::Part::values)) : std::nullopt;
}

}  // namespace lazuli::detail
