#include <lazuli/codegen/cuda/launcher.hpp>

#include <cuda.h>

#include <cstring>

namespace lazuli::detail::cuda_backend {
namespace {

CUtensorMap tensor_map_of(const BoxedMatrix& matrix, const Bindings& bindings) {
  static const auto encode = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
      gpu::driver_function("cuTensorMapEncodeTiled"));
  const std::array sizes{static_cast<cuuint64_t>(matrix.shape.rows),
                         static_cast<cuuint64_t>(matrix.shape.cols),
                         static_cast<cuuint64_t>(matrix.shape.count)};
  const std::array<cuuint64_t, 2> pitches{matrix.col_stride * sizeof(std::uint16_t),
                                          matrix.member_stride * sizeof(std::uint16_t)};
  constexpr std::array<cuuint32_t, 3> box{64, 64, 1};
  constexpr std::array<cuuint32_t, 3> steps{1, 1, 1};
  CUtensorMap map{};
  const CUresult status =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 3, bindings.pointer(matrix.origin), sizes.data(),
             pitches.data(), box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
             CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
             CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw DeviceError(text("[cuTensorMapEncodeTiled] status ", static_cast<int>(status), " for a ",
                           matrix.shape, " matrix"));
  }
  return map;
}

// Writes the value of one field.
struct Filler {
  const Bindings& bindings;
  const Workspace& workspace;
  std::byte* field;

  void write(const auto& value) const {
    std::memcpy(field, static_cast<const void*>(&value), sizeof value);
  }

  void operator()(Index /*known*/) const {}
  void operator()(const Address& address) const { write(bindings.pointer(address)); }
  void operator()(const BoxedMatrix& matrix) const { write(tensor_map_of(matrix, bindings)); }
  void operator()(FailureWord /*word*/) const { write(static_cast<void*>(bindings.failures)); }

  void operator()(const TypedNumber& number) const {
    with_element_type(number.type,
                      [&]<class T>(T /*zero*/) { write(bindings.value<T>(number.value)); });
  }

  void operator()(ScratchArea area) const {
    const Scratch& scratch =
        area.kind == ScratchArea::Kind::counters ? workspace.arrivals : workspace.general;
    write(static_cast<std::byte*>(scratch.data()) + area.offset);
  }
};

}  // namespace

ReadyLaunch::ReadyLaunch(const Launch& launch, std::shared_ptr<const Kernel> kernel)
    : kernel_(std::move(kernel)), grid_(launch.grid) {
  for (const KernelParameter& parameter : launch.parameters) {
    const Index start = starts_.emplace_back(std::ssize(arguments_));
    arguments_.resize(start + device::divide_up(parameter.bytes, widest_access) * widest_access);
    for (Field field : parameter.fields) {
      field.offset += start;
      if (const auto* known = std::get_if<Index>(&field.source)) {
        std::memcpy(&arguments_[field.offset], known, field.bytes);  // its low bytes come first
      } else {
        late_.push_back(std::move(field));
      }
    }
  }
}

void ReadyLaunch::reserve(const Bindings& bindings, Workspace& workspace) const {
  workspace.general.reserve(grid_.partial_bytes);
  workspace.arrivals.reserve(grid_.counter_bytes);
  for (const Field& field : late_) {
    if (const auto* address = std::get_if<Address>(&field.source);
        address != nullptr && address->sparse != SparseArray{}) {
      static_cast<void>(bindings.pointer(*address));  // the matrix makes it when it is first asked
    }
  }
}

void ReadyLaunch::run(const Bindings& bindings, Context& context, const Workspace& workspace,
                      cudaStream_t stream) const {
  context.arguments = arguments_;
  for (const Field& field : late_) {
    std::visit(Filler{bindings, workspace, &context.arguments[field.offset]}, field.source);
  }
  context.argument_pointers.clear();
  for (const Index start : starts_) {
    context.argument_pointers.push_back(&context.arguments[start]);
  }
  kernel_->launch(grid_, context.argument_pointers.data(), stream);
}

}  // namespace lazuli::detail::cuda_backend
