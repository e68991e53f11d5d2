#pragma once

namespace lazuli::detail {

// The process's one T, never destroyed: users' static arrays may outlive any static of ours, and
// CUDA may be gone before either.
template <class T>
T& immortal() {
  static T& instance = *new T;
  return instance;
}

}  // namespace lazuli::detail
