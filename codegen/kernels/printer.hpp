// Fills a skeleton with a program.
#pragma once

#include <lazuli/codegen/kernels/kernel.hpp>

#include <span>
#include <string>
#include <string_view>

namespace lazuli::detail {

struct KernelText {
  std::string name;  // follows from the definition, so different kernels never share one
  std::vector<std::string_view> headers;  // the device headers that it needs
  std::string definition;
};

KernelText print(const PassKernel& kernel);
KernelText print(const PackedKernel& kernel);
KernelText print(const MirrorKernel& kernel);
KernelText print(const CheckKernel& kernel);

// One translation unit that needs no header, or nothing if there are no kernels.
std::string translation_unit(std::span<const KernelText> kernels);

}  // namespace lazuli::detail
