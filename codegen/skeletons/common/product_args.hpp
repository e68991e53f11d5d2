// The parameters of the kernels that product.cuh serves.
#pragma once

#include <lazuli/codegen/skeletons/common/launch_builder.hpp>

namespace lazuli::detail {

inline const char* name_of(device::Use use) {
  constexpr std::array names{"Use::none", "Use::plain", "Use::conjugated"};
  return names.at(static_cast<std::size_t>(use));
}

inline std::string name_of(device::Reading reading) {
  constexpr std::array diagonals{"like_the_rest", "real", "unit"};
  return text("Reading{", name_of(reading.direct), ", ", name_of(reading.transposed),
              ", OnDiagonal::", diagonals.at(static_cast<std::size_t>(reading.diagonal)), '}');
}

inline std::string type_of_x(const ArrayRef& x, ElementType type) {
  return x.lookup ? text("LookedUp<", type_name(type), ", Unfolded<", name_of(x.lookup->reading),
                         x.lookup->scheme == StorageScheme::sparse ? ", Csr<" : ", Mapped<",
                         type_name(x.type), ">>>")
                  : text("Strided<", type_name(type), '>');
}

// Adds the members of device::ProductArgs, which `product_args` then lists.
inline constexpr const char* product_args = "{x, y, columns, alpha, beta}";

void add_product_args(const auto& call, LaunchBuilder& launch) {
  launch.add(type_of_x(call.x, call.type), "x", fields_of(call.x));
  launch.add(text("Strided<", type_name(call.type), '>'), "y", fields_of(call.y));
  launch.add("columns", call.y.shape().cols);
  launch.add("alpha", call.alpha, call.type);
  launch.add("beta", call.beta, call.type);
}

}  // namespace lazuli::detail
