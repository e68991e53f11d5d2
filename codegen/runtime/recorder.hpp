// What `capture` needs from the compiled library.
#pragma once

#include <lazuli/codegen/front/plan.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace lazuli::detail {

class Recording;

using RecordingId = std::uint64_t;
inline constexpr RecordingId no_recording = 0;

// This thread's innermost.
RecordingId current_recording();

// While one exists, this thread's statements are recorded instead of run.
class [[nodiscard]] Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  std::shared_ptr<const Recording> finish();

 private:
  std::shared_ptr<Recording> recording_;
  Recording* outer_;
};

// Runs its statements, or adds them to the capture that is under way.
void replay(const Recording& recording, Index times);

Plan explain(const Recording& recording, std::optional<Target> target);

// Whether any of its arrays is split.
bool spans_ranks(const Recording& recording);

// If the last statement was recorded, no rewrite will cross the array that it has written.
void bar_forwarding();

}  // namespace lazuli::detail
