#include <lazuli/codegen/steps/calls/products.hpp>

namespace lazuli::detail {

Accesses ThinProduct::accesses() const {
  Accesses all{{y}, those_present({w}), !beta.is_zero()};
  for (const Stage& factor : factors) {
    all.add(factor);
  }
  return all;
}

Index ThinProduct::flops() const {
  Index for_each = multiply_adds(type, symmetry ? packed_size(p) : p * q);
  for (std::size_t k = 0; k < factors.size(); ++k) {
    for_each += factors[k].flops() * (k == 0 ? p : q);
  }
  return for_each * rows;
}

}  // namespace lazuli::detail
