// What `capture` needs from the compiled library.
#pragma once

#include <lazuli/codegen/front/plan.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace lazuli::detail {

class Recording;
class Region;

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
void replay(const Recording& recording);

Plan explain(const Recording& recording, std::optional<Target> target);

// The last statement has written this array. If that was recorded, no rewrite will cross it.
void bar_forwarding_of(const Region& array);

}  // namespace lazuli::detail
