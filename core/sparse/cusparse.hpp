// Checked use of cuSPARSE. Only compiled sources include this.
#pragma once

#include <lazuli/core/devices/cuda_runtime.hpp>
#include <lazuli/core/sparse/matrix.hpp>

#include <cusparse.h>

namespace lazuli::detail::cusparse {

// Throws OutOfMemory or DeviceError, naming the call.
void check(cusparseStatus_t status, const char* call);

template <auto Destroy>
struct Release {
  void operator()(auto* handle) const {
    gpu::check_release(Destroy(handle) == CUSPARSE_STATUS_SUCCESS, "an object of cuSPARSE");
  }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Destroy>>;

// `create` puts what it makes in its first argument.
template <class Handle, auto Destroy>
Owned<Handle, Destroy> made_by(const char* name, const auto& create, auto... arguments) {
  Handle handle = nullptr;
  check(create(&handle, arguments...), name);
  return Owned<Handle, Destroy>(handle);
}

using Context = Owned<cusparseHandle_t, cusparseDestroy>;
using Csr = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;

// On the current device.
Context make_context();
Csr described(const CsrArrays& pattern, void* values, ElementType type);

}  // namespace lazuli::detail::cusparse
