#pragma once

#include <stdexcept>

namespace lazuli {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Sizes, strides or indices that do not fit the operation.
struct ShapeError : Error {
  using Error::Error;
};

// Operands on different devices, a device that is missing, or a CUDA failure.
struct DeviceError : Error {
  using Error::Error;
};

struct OutOfMemory : Error {
  using Error::Error;
};

struct NumericalError : Error {
  using Error::Error;
};

struct FileError : Error {
  using Error::Error;
};

}  // namespace lazuli
