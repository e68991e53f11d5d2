#pragma once

#include <cusparse.h>

#include <memory>

namespace lazuli::detail::cuda_backend {

// One serves all of a device's streams, each of which brings its own workspace.
class SparseHandle {
 public:
  // On the current device, unless it exists.
  cusparseHandle_t get();

 private:
  struct Destroy {
    void operator()(cusparseHandle_t handle) const;
  };

  std::unique_ptr<cusparseContext, Destroy> handle_;
};

}  // namespace lazuli::detail::cuda_backend
