// cuSOLVER's reflectors lose their digits near underflow, and what they leave of a matrix of low
// rank soon gets there. These numbers are for a matrix that has been scaled to a size of about 1.
#pragma once

namespace lazuli::detail::device {

// An `eigh` adds this to the diagonal, which moves no eigenvector.
inline constexpr double eigh_shift = 0x1.5p-9;

// Reflectors near underflow have been seen to fail from 20,000 rows on, and not at 5,000.
inline constexpr int least_rows_to_separate = 1025;

// Before an SVD, a column that is not zero gets at least this on the diagonal. Its square is
// normal.
template <class R>
inline constexpr double least_separation = sizeof(R) == 4 ? 0x1p-40 : 0x1p-100;

}  // namespace lazuli::detail::device
