#include <lazuli/core/failure.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>
#include <vector>

namespace lazuli::detail {
namespace {

struct Watched {
  FailureLog own_for_cpu;
  FailureLog own_for_gpus;
  std::vector<FailureLog> all;
};

// A plain pointer, because the destructor of a static array may still wait after the thread's own
// objects are gone.
thread_local Watched* watched = nullptr;

Watched& watched_by_this_thread() {
  if (watched == nullptr) {
    thread_local const std::unique_ptr<Watched*, void (*)(Watched**)> at_exit(
        &watched, [](Watched** logs) { delete std::exchange(*logs, nullptr); });
    watched = new Watched;
  }
  return *watched;
}

std::string message_of(Index word) {
  constexpr std::array operations{"solve", "solve", "chol", "lu", "qr", "eigh", "svd"};
  const Index number = word / failure_codes;
  const std::string start = text('[', operations.at(word % failure_codes / 16), "] ");
  switch (static_cast<Cause>(word % 16)) {
    case Cause::not_finite:
      return text(start, "the matrix is non-finite: it has NaN or infinity in ", number,
                  " of its elements");
    case Cause::singular:
      return text(start, "the matrix is singular: it has a zero pivot in column ", number - 1);
    case Cause::indefinite:
      return text(start, "the matrix is not positive definite: its leading ", Shape{number, number},
                  " block is indefinite or singular");
    case Cause::no_convergence:
      return start + "the iteration did not converge";
    case Cause::member_not_finite:
      return text(start, "member ", number - 1,
                  " of the batch is non-finite: it has NaN or infinity");
    case Cause::member_singular:
      return text(start, "member ", number - 1, " of the batch is singular: it has a zero pivot");
    case Cause::member_indefinite:
      return text(start, "member ", number - 1, " of the batch is not positive definite");
    case Cause::refused:
      break;
  }
  return text(start, "internal error: cuSOLVER refused argument ", number);
}

}  // namespace

FailureLog make_failure_log(Device writer) {
  return writer.is_gpu() ? gpu::make_host_word(writer) : std::make_shared<Index>(0);
}

Index* failure_log_for(Device writer) {
  Watched& logs = watched_by_this_thread();
  FailureLog& own = writer.is_gpu() ? logs.own_for_gpus : logs.own_for_cpu;
  if (!own) {
    own = make_failure_log(writer);
    watch(own);
  }
  return own.get();
}

void watch(const FailureLog& log) {
  std::vector<FailureLog>& all = watched_by_this_thread().all;
  if (std::ranges::find(all, log) == all.end()) {
    all.push_back(log);
  }
}

void throw_logged_failure() {
  if (watched == nullptr) {
    return;
  }
  Index first = 0;
  std::erase_if(watched->all, [&](const FailureLog& log) {
    const bool is_orphan = log.use_count() == 1;
    if (is_orphan) {
      gpu::synchronize();  // its graph is gone, but the last replay may still be running
    }
    const Index word = std::atomic_ref(*log).exchange(0);
    first = first != 0 ? first : word;
    return is_orphan;
  });
  if (first != 0) {
    throw NumericalError(message_of(first));
  }
}

}  // namespace lazuli::detail
