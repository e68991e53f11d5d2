// A replay cannot hand buffers from array to array. So inside a capture, a move out of an older
// array or into one is recorded as a copy.
#include <lazuli/codegen/runtime/storage.hpp>

#include <lazuli/codegen/runtime/recording.hpp>
#include <lazuli/codegen/runtime/transfer.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// Whether a capture is under way, and the array is older.
bool is_outer(RecordingId made_in) {
  const RecordingId recording = current_recording();
  return recording != no_recording && made_in != recording;
}

bool is_outer(const Storage& array) { return is_outer(array.made_in); }

void record_copy_into(const Storage& outer, const Region& from) noexcept {
  try {
    if (from.shape() != outer.region.shape()) {
      require_resizable(outer, from.shape(), from.device());
    }
    copy_elements(from, outer.region);
  } catch (...) {
    Recording::current()->fail_at_end(std::current_exception());
  }
}

}  // namespace

void Storage::replace(Region by) noexcept {
  const bool is_resized = by.shape() != region.shape();
  region.leave(is_resized ? Departure::resized : Departure::changed_device);
  std::exchange(former, {}).leave();
  region = std::move(by);
}

Storage move_out_of(Storage& from, Region nothing) noexcept {
  if (is_outer(from)) {
    try {
      return {copy_to(from.region, from.region.placement(), from.region.layout()), from.resizable};
    } catch (...) {
      Recording::current()->fail_at_end(std::current_exception());
      return {std::move(nothing), Resizable::shape_and_device};
    }
  }
  Storage to{std::exchange(from.region, std::move(nothing)),
             std::exchange(from.resizable, Resizable::shape_and_device)};
  if (to.region.is_shared()) {
    from.former = to.region.change_hands();
  }
  return to;
}

bool copy_instead_of_move(Storage& to, const Region& from) noexcept {
  if (is_outer(to)) {
    record_copy_into(to, from);
    return true;
  }
  const Region& own = to.region;
  if (!own.is_shared() || own.shape() != from.shape() || own.device() != from.device()) {
    return false;
  }
  try {
    copy_elements(from, own);
  } catch (...) {
    // A move cannot throw, and the array can still take the other's buffer.
    own.leave(Departure::out_of_memory);
    return false;
  }
  to.resizable = Resizable::shape;
  return true;
}

void note_sparse_assignment(RecordingId made_in) noexcept {
  if (is_outer(made_in)) {
    Recording::current()->fail_at_end(std::make_exception_ptr(
        Error("[capture] assigning to an outer Sparse cannot be replayed")));
  }
}

void require_resizable(const Storage& array, Shape shape, Device device) {
  if (is_outer(array)) {
    const Region& region = array.region;
    throw ShapeError(text("[capture] resizing an outer array, from ", region.shape(), " on ",
                          region.device(), " to ", shape, " on ", device,
                          ", cannot be replayed: give it its size before the capture"));
  }
}

}  // namespace lazuli::detail
