// Moves elements between regions of one shape: across devices, and to and from the host.
#pragma once

#include <lazuli/core/region.hpp>

namespace lazuli::detail {

// Between devices, it cannot be captured.
void copy_elements(const Region& from, const Region& to);
void exchange_elements(const Region& a, const Region& b);

// A tight copy.
Region copy_to(const Region& from, Device device, Layout layout);

// These take host memory that is gone after the call. A capture freezes what is written, and
// refuses a read.
void read_on_host(const Region& from, const Region& host);
void write_from_host(const Region& host, const Region& to);
Region copy_from_host(const Region& host, Device device, Layout layout);

// Reads one Index of a GPU whose work has just been waited for. If it is 0, plans may rely on that.
void note_if_zero(const Region& index);

// Inside a capture, they are zeros again at each replay.
Region new_zeros(Shape shape, ElementType type, Layout layout, Device device);

}  // namespace lazuli::detail
