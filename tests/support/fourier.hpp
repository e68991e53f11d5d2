// Fourier transforms and convolutions in long double, and the accuracy that the library promises.
#pragma once

#include "reference.hpp"

namespace support {

// Cut, or padded with zeros.
Reference resized(const Reference& x, Index rows, Index cols);

// Of each column.
Reference spectra_of(const Reference& x);
Reference signals_of(const Reference& spectra);

Reference convolution_of(const Reference& x, const Reference& h);

// The relative L2 error of the worst column, as a share of what transforms of n points may have.
long double share_of_bound(const Reference& actual, const Reference& expected, Index n,
                           long double eps);

template <lazuli::Expression E>
bool is_accurate(const E& actual, const Reference& expected, Index n) {
  const long double share =
      share_of_bound(reference_of(actual), expected, n, epsilon<typename E::value_type>);
  return share <= 1;
}

template <class T>
Reference random_signals(Index n, Index count = 1) {
  return random_reference<T>(n, count, Data::fractions);
}

}  // namespace support
