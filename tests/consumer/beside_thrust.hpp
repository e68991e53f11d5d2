#pragma once

#include <lazuli/lazuli.hpp>

// Twice the sum of the elements.
float sum_beside_thrust(const lazuli::Matrix<float>& A);
