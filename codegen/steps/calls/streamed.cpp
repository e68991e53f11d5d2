#include <lazuli/codegen/steps/calls/streamed.hpp>

#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail {

Index StreamedProduct::tiles() const { return device::divide_up(shape.cols, form.cols); }

Index StreamedProduct::members() const { return device::divide_up(shape.count, rounds); }

Index StreamedProduct::places() const {
  return device::divide_up(shape.rows, streamed::pair_rows) * members();
}

StreamedProduct::Offsets StreamedProduct::offsets() const {
  const Index right_tiles = right_members() * tiles();
  const Index norms = right_tiles * form.right_tile_bytes();
  const Index of_second =
      norms + (form.pairing == device::Pairing::distance ? right_tiles * form.cols * 4 : 0);
  return {norms, of_second, of_second + second_members() * tiles() * form.second_tile_bytes()};
}

Accesses StreamedProduct::accesses() const {
  Accesses all{{target}, those_present({centre})};
  for (const Stage* stage : {&terms, &left.elements, &right.elements}) {
    all.add(*stage);
  }
  if (second) {
    all.add(second->elements);
  }
  if (mask) {
    all.add(mask->shows);
    all.add(mask->hidden);
  }
  return all;
}

Index StreamedProduct::flops() const {
  return shape.size() * (2 * (depth() + width()) + terms.flops());
}

}  // namespace lazuli::detail
