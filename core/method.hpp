#pragma once

#include <cstdint>

namespace lazuli::detail {

// How a matrix is solved or decomposed. The first two need no factorisation.
enum class Method : std::uint8_t { diagonal, triangular, cholesky, lu, qr, eigh, svd };

}  // namespace lazuli::detail
