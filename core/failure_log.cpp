// Who looks at which log, and when.
#include <lazuli/core/failure.hpp>

#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/immortal.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

namespace lazuli::detail {
namespace {

struct WatchedLog {
  Device writer;
  std::shared_ptr<Index> word;
  std::weak_ptr<const bool> life;
};

class Watcher {
 public:
  void add(WatchedLog log) {
    const std::scoped_lock lock(mutex_);
    if (words_.insert(log.word.get()).second) {
      logs_.push_back(std::move(log));
    }
    // A program that never waits must not pile up the logs of graphs that are gone.
    if (logs_.size() >= next_sweep_) {
      collect();
      next_sweep_ = 2 * logs_.size() + sweep_interval;
    }
  }

  // The first failure, or 0.
  Index take() {
    const std::scoped_lock lock(mutex_);
    collect();
    return std::exchange(first_, 0);
  }

  void hand_over_to(Watcher& heir) {
    const std::scoped_lock lock(mutex_, heir.mutex_);
    for (WatchedLog& log : std::exchange(logs_, {})) {
      if (heir.words_.insert(log.word.get()).second) {
        heir.logs_.push_back(std::move(log));
      }
    }
    words_.clear();
    heir.note(std::exchange(first_, 0));
  }

 private:
  static constexpr std::size_t sweep_interval = 4096;

  void note(Index word) { first_ = first_ != 0 ? first_ : word; }

  void collect() {
    bool has_waited = false;
    std::erase_if(logs_, [&](const WatchedLog& log) {
      const bool is_gone = log.life.expired();
      if (is_gone && log.writer.is_gpu() && !std::exchange(has_waited, true)) {
        gpu::synchronize();  // the last work that writes it may still be running
      }
      if (const std::atomic_ref word(*log.word); word != 0) {
        note(word.exchange(0));
      }
      return is_gone && words_.erase(log.word.get()) > 0;
    });
  }

  std::mutex mutex_;
  std::vector<WatchedLog> logs_;
  std::unordered_set<const Index*> words_;
  std::size_t next_sweep_ = sweep_interval;
  Index first_ = 0;
};

struct Watchers {
  Watcher of_ended_threads;
  std::mutex mutex;  // guards the rest
  std::unordered_set<Watcher*> of_live_threads;
};

struct ThreadLogs {
  ThreadLogs() {
    const std::scoped_lock lock(all.mutex);
    all.of_live_threads.insert(&watcher);
  }
  ThreadLogs(const ThreadLogs&) = delete;
  ThreadLogs& operator=(const ThreadLogs&) = delete;
  ~ThreadLogs() {
    const std::scoped_lock lock(all.mutex);
    all.of_live_threads.erase(&watcher);
    watcher.hand_over_to(all.of_ended_threads);
  }

  Watchers& all = immortal<Watchers>();
  Watcher watcher;
  std::optional<FailureLog> for_cpu;
  std::optional<FailureLog> for_gpus;
};

// A plain pointer, because the destructor of a static array may still wait after the thread's own
// objects are gone.
thread_local ThreadLogs* thread_logs = nullptr;

ThreadLogs& logs_of_this_thread() {
  if (thread_logs == nullptr) {
    thread_local const std::unique_ptr<ThreadLogs*, void (*)(ThreadLogs**)> at_end(
        &thread_logs, [](ThreadLogs** logs) { delete std::exchange(*logs, nullptr); });
    thread_logs = new ThreadLogs;
  }
  return *thread_logs;
}

void print_unseen_failure() {
  auto& all = immortal<Watchers>();
  Watcher everyone;
  const std::scoped_lock lock(all.mutex);
  all.of_ended_threads.hand_over_to(everyone);
  for (Watcher* watcher : all.of_live_threads) {
    watcher->hand_over_to(everyone);
  }
  try {
    gpu::synchronize();
    if (const Index word = everyone.take(); word != 0) {
      std::cerr << "lazuli: the program ended before a wait could throw this: "
                << failure_message(word) << '\n';
    }
  } catch (const Error& error) {
    gpu::report_failed_release(error.what());
  }
}

// CUDA shuts down in an exit handler of its own, so that of a GPU's logs has to be added after it.
void print_at_exit(Device writer) {
  static std::array<std::once_flag, 2> added;
  std::call_once(added.at(writer.is_gpu() ? 1 : 0), [] {
    if (std::atexit(print_unseen_failure) != 0) {
      throw OutOfMemory("[solve] there is no room for an exit handler");
    }
  });
}

void throw_if_failed(Index word) {
  if (cause_of(word) == Cause::stray_index) {
    throw ShapeError(failure_message(word));
  }
  if (word != 0) {
    throw NumericalError(failure_message(word));
  }
}

}  // namespace

FailureLog::FailureLog(Device writer)
    : writer_(writer),
      word_(writer.is_gpu() ? gpu::make_host_word(writer) : std::make_shared<Index>(0)) {
  print_at_exit(writer);
}

void FailureLog::watch() const { logs_of_this_thread().watcher.add({writer_, word_, life_}); }

Index* failure_log_for(Device writer) {
  ThreadLogs& logs = logs_of_this_thread();
  std::optional<FailureLog>& own = writer.is_gpu() ? logs.for_gpus : logs.for_cpu;
  if (!own) {
    own.emplace(writer).watch();
  }
  return own->word();
}

void throw_own_failure() {
  if (thread_logs != nullptr) {
    throw_if_failed(thread_logs->watcher.take());
  }
}

void throw_logged_failure() {
  throw_own_failure();
  throw_if_failed(immortal<Watchers>().of_ended_threads.take());
}

}  // namespace lazuli::detail
