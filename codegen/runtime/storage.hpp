// What an array or a view holds, and how an array comes by another buffer.
#pragma once

#include <lazuli/codegen/runtime/recorder.hpp>
#include <lazuli/core/region.hpp>

namespace lazuli::detail {

// What an assignment may change about its destination.
enum class Resizable : std::uint8_t {
  elements,          // a view
  shape,             // an array
  shape_and_device,  // an array that has not had a value yet
};

struct Storage {
  Region region;
  Resizable resizable = Resizable::elements;
  RecordingId made_in = resizable == Resizable::elements ? no_recording : current_recording();
  Region::Former former = {};  // what it held before it was moved from

  // Whatever was made from the array until now is stale.
  void replace(Region by) noexcept;
};

// The two halves of moving an array. The first leaves `nothing` in its place.
Storage move_out_of(Storage& from, Region nothing) noexcept;
// An array that others refer to keeps its buffer while its shape and device stay. The elements are
// then copied, and this says that they were.
bool copy_instead_of_move(Storage& to, const Region& from) noexcept;

// Throws if a capture is under way and the array is older, because a replay cannot resize it.
void require_resizable(const Storage& array, Shape shape, Device device);

// A replay cannot assign to a Sparse, so a capture that is newer than it will throw at its end.
void note_sparse_assignment(RecordingId made_in) noexcept;

}  // namespace lazuli::detail
