// The QR of a tall matrix from Cholesky's factor of its Gram matrix, all in double. Its work is
// large products, but it squares the condition number, so it does not always succeed.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// Returns a bool. If that is true, the call's R and Q are there, as accurate as it would make them.
// Else its matrix is as it was.
ArrayRef try_cholesky_qr(const TallQr& call, PlanData& plan);

}  // namespace lazuli::detail
