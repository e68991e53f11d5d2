// cuSOLVER's reflectors lose their digits where squares underflow, and what they leave of a matrix
// of low rank soon does. Its eigenvectors are then not orthogonal. So the matrix is scaled to a
// size of about 1 and gets this on its diagonal, which moves no eigenvector.
#pragma once

namespace lazuli::detail::device {

inline constexpr double eigh_shift = 0x1.5p-9;

}  // namespace lazuli::detail::device
