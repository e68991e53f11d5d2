// The call by which ranks exchange arrays.
#pragma once

#include <lazuli/codegen/graph/exchange.hpp>
#include <lazuli/codegen/steps/calls/call.hpp>

#include <functional>

namespace lazuli::detail {

struct Collective {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  struct Part {
    Transfer transfer;
    ArrayRef array;  // its lines, which are tight
  };

  const Communicator* group;
  std::vector<Part> parts;
  ExchangePhase phase;

  // address(array) is where a part lies.
  [[nodiscard]] std::vector<Message> messages(
      const std::function<void*(const ArrayRef&)>& address) const;

  // What this rank receives.
  [[nodiscard]] Index bytes() const;
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] std::string provider(Target target) const;
};

}  // namespace lazuli::detail
