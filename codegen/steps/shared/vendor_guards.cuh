// cuSOLVER's reflectors lose their digits near underflow, and what they leave of a matrix of low
// rank soon gets there. This number is for a matrix that has been scaled to a size of about 1.
#pragma once

namespace lazuli::detail::device {

// An `eigh` adds this to the diagonal, which moves no eigenvector.
inline constexpr double eigh_shift = 0x1.5p-9;

}  // namespace lazuli::detail::device
