// The entries of a sparse matrix, as a reader gathers them.
#pragma once

#include <lazuli/core/sparse/matrix.hpp>

#include <vector>

namespace lazuli::detail {

template <Element T>
class TripletList {
 public:
  void add(Index i, Index j, T element) {
    rows_.push_back(i);
    cols_.push_back(j);
    values_.push_back(element);
  }

  [[nodiscard]] SharedSparse matrix(Shape shape, Device device) const {
    return std::make_shared<const SparseMatrix>(
        Triplets{shape, element_type_of<T>, rows_, cols_, std::as_bytes(std::span(values_))},
        device);
  }

 private:
  std::vector<Index> rows_;
  std::vector<Index> cols_;
  std::vector<T> values_;
};

}  // namespace lazuli::detail
