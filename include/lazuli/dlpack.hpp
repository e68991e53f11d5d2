// Shares arrays with PyTorch, NumPy, CuPy, JAX and others. It needs DLPack's own header, 0.6 or
// later.
#pragma once

#include <lazuli/core/standard.hpp>

#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/lazuli.hpp>

#include <dlpack/dlpack.h>

namespace lazuli {
namespace detail {

constexpr DLDataType dlpack_type(ElementType type) {
  constexpr int bool_code = 6;  // kDLBool, which has had that name since DLPack 0.8
  const int integer = type == ElementType::index ? kDLInt : bool_code;
  const int real = type == ElementType::bfloat16 ? kDLBfloat : kDLFloat;
  const int floating = is_complex(type) ? kDLComplex : real;
  return {static_cast<std::uint8_t>(is_integer(type) ? integer : floating),
          static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

constexpr int axes_of(Rank rank) {
  return std::array{0, 1, 1, 2, 3}[static_cast<std::size_t>(rank)];
}

inline std::string name_of(DLDataType type) {
  constexpr std::array names{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  return text(type.code < names.size() ? names[type.code] : "unknown", int{type.bits},
              type.lanes == 1 ? "" : text(" in ", type.lanes, " lanes"));
}

inline Strided checked_strided(const DLTensor& tensor, ElementType type, Rank rank) {
  if (const std::string wanted = name_of(dlpack_type(type)); name_of(tensor.dtype) != wanted) {
    throw Error(text("[view] the tensor holds ", name_of(tensor.dtype), ", not ", wanted));
  }
  if (tensor.ndim != axes_of(rank)) {
    throw ShapeError(text("[view] the tensor has ", tensor.ndim, " axes, not ", axes_of(rank),
                          "; write view<T, Rank::column> for 1, and view<T, Rank::batch> for 3"));
  }
  const DLDeviceType kind = tensor.device.device_type;
  if (kind == kDLCUDA || kind == kDLCUDAManaged) {
    require_present(Device::gpu(tensor.device.device_id));
  } else if (kind != kDLCPU && kind != kDLCUDAHost) {
    throw DeviceError(text("[view] the tensor is on a device of DLPack's kind ",
                           static_cast<int>(kind), ", which is neither the CPU nor a CUDA GPU"));
  }
  const std::span<const Index> sizes(tensor.shape, tensor.ndim);
  if (tensor.strides != nullptr) {
    return strided_of(rank, sizes, std::span(tensor.strides, tensor.ndim));
  }
  return tight(strided_of(rank, sizes, sizes).shape, row_major);
}

// Managed memory may be called the CPU's, or that of any GPU.
inline void check_device(DLDevice said, const Region& elements) {
  const Device device = said.device_type == kDLCUDA ? Device::gpu(said.device_id) : Device::cpu();
  if (said.device_type != kDLCUDAManaged && !elements.shape().empty() &&
      elements.device() != device && !gpu::is_managed(elements.first())) {
    throw DeviceError(text("[view] the tensor says that it is on ", device,
                           ", but its pointer belongs to ", elements.device()));
  }
}

template <class View, class Managed>
View adopted(const View& borrowed, Managed* tensor) {
  return View(borrowed.region().kept_by(std::shared_ptr<Managed>(tensor, [](Managed* done) {
    if (done->deleter != nullptr) {
      done->deleter(done);
    }
  })));
}

template <class Managed>
Managed& given(Managed* tensor) {
  if (tensor == nullptr) {
    throw Error("[view] the tensor is a null pointer");
  }
  return *tensor;
}

template <class Managed>
Managed* lend(const Region& region, Rank rank, Access access) {
  struct Loan {
    Region region;
    std::array<Index, 3> sizes;
    std::array<Index, 3> strides;
    Managed managed;
  };
  region.require_current();
  region.claim(access);
  const Strided strided = rank == Rank::column ? region.strided().transposed() : region.strided();
  const auto [rows, cols, count] = strided.shape;
  void* const first = region.shape().empty() ? nullptr : region.first();  // which may throw
  auto* loan = new Loan{region,
                        {count, rows, cols},
                        {strided.batch_stride, strided.row_stride, strided.col_stride},
                        {}};  // NOLINT(bugprone-invalid-enum-default-initialization): set below
  const Device device = region.device();
  const int axes = axes_of(rank);
  loan->managed.dl_tensor = {
      first,
      {device.is_gpu() ? kDLCUDA : kDLCPU, device.is_gpu() ? device.index() : 0},
      axes,
      dlpack_type(region.type()),
      loan->sizes.data() + (3 - axes),
      loan->strides.data() + (3 - axes),
      0};
  loan->managed.manager_ctx = loan;
  loan->managed.deleter = [](Managed* done) { delete static_cast<Loan*>(done->manager_ctx); };
  return &loan->managed;
}

}  // namespace detail

// It only borrows. `T` may be const.
template <ViewElement T, Rank R = Rank::matrix>
[[nodiscard]] View<T, R> view(const DLTensor& tensor) {
  const detail::Strided strided =
      detail::checked_strided(tensor, detail::element_type_of<std::remove_const_t<T>>, R);
  auto elements = detail::view_of<R>(
      reinterpret_cast<T*>(static_cast<std::byte*>(tensor.data) + tensor.byte_offset), strided);
  detail::check_device(tensor.device, elements.region());
  return elements;
}

// It takes the tensor over, unless it throws. The deleter is called once the last view or formula
// is gone, and the device has finished with the memory.
template <ViewElement T, Rank R = Rank::matrix>
[[nodiscard]] View<T, R> view(DLManagedTensor* tensor) {
  return detail::adopted(view<T, R>(detail::given(tensor).dl_tensor), tensor);
}

// The tensor shares the array's buffer until its deleter is called. Its elements are ready for work
// on the current stream.
template <Expression A>
[[nodiscard]] DLManagedTensor* to_dlpack(A&& array) {
  static_assert(detail::Writable<A>,
                "lazuli: this tensor cannot say that it is read-only, so it takes an array or a "
                "view that can be written; write to_dlpack(eval(e)) for a copy");
  return detail::lend<DLManagedTensor>(array.region(), detail::rank_of<A>,
                                       detail::Access::writable);
}

#ifdef DLPACK_MAJOR_VERSION
template <ViewElement T, Rank R = Rank::matrix>
[[nodiscard]] View<T, R> view(DLManagedTensorVersioned* tensor) {
  if (detail::given(tensor).version.major != DLPACK_MAJOR_VERSION) {
    throw Error(detail::text("[view] the tensor is of DLPack ", tensor->version.major, ", not ",
                             DLPACK_MAJOR_VERSION));
  }
  if (!std::is_const_v<T> && (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
    throw Error("[view] the tensor is read-only; write view<const T>");
  }
  return detail::adopted(view<T, R>(tensor->dl_tensor), tensor);
}

// The same as to_dlpack, and it marks const elements as read-only.
template <detail::Stored A>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(A&& array) {
  auto* tensor = detail::lend<DLManagedTensorVersioned>(
      array.region(), detail::rank_of<A>,
      detail::Writable<A> ? detail::Access::writable : detail::Access::read_only);
  tensor->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  tensor->flags = detail::Writable<A> ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  return tensor;
}
#endif

}  // namespace lazuli
