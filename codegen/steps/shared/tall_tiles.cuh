// How the QR of a tall matrix is cut up. The planner and the kernels share these figures.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device::tall {

// What a launch reduces: the matrix, or the triangles that the launch before it has left.
enum class Rows : unsigned char { given, triangles };

// Of each of a thread's two columns.
LAZULI_SHARED constexpr int rows_of_a_thread(Index element_bytes) {
  return static_cast<int>(128 / element_bytes);
}

}  // namespace lazuli::detail::device::tall
