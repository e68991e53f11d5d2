#include <lazuli/codegen/steps/calls/collective.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

std::vector<Message> Collective::messages(
    const std::function<void*(const ArrayRef&)>& address) const {
  std::vector<Message> all;
  all.reserve(parts.size());
  for (const auto& [transfer, array] : parts) {
    all.push_back({transfer.passing, address(array), array.bytes(), real_type(array.type),
                   transfer.peer, transfer.starts});
  }
  return all;
}

Index Collective::bytes() const {
  Index total = 0;
  for (const auto& [transfer, array] : parts) {
    total += transfer.passing == Passing::send ? 0 : array.bytes();
    if (transfer.passing == Passing::gather) {
      total -= array.bytes() / transfer.starts.back() * run_of(transfer.starts, group->rank).count;
    }
  }
  return phase == ExchangePhase::finish ? 0 : total;
}

Accesses Collective::accesses() const {
  Accesses all{.outputs = {}, .inputs = {}, .reads_outputs = true};
  for (const auto& [transfer, array] : parts) {
    (transfer.passing == Passing::send ? all.inputs : all.outputs).push_back(array);
  }
  return all;
}

std::string Collective::provider(Target target) const {
  constexpr std::array<std::string_view, 5> names{"allreduce", "allreduce", "allgather", "sendrecv",
                                                  "sendrecv"};
  std::vector<std::string_view> used;
  for (const Part& part : parts) {
    find_or_append(used, names.at(static_cast<std::size_t>(part.transfer.passing)));
  }
  if (phase == ExchangePhase::finish || used.empty()) {
    used = {phase == ExchangePhase::finish ? "wait" : "sendrecv"};
  }
  std::string words = target == Target::cpu ? "MPI" : "NCCL";
  for (const std::string_view name : used) {
    words += text(name == used.front() ? " " : " + ", name);
  }
  return words;
}

}  // namespace lazuli::detail
