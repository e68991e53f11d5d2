// The statements that the library itself needs, with their schedules written out.
#pragma once

#include <lazuli/core/region.hpp>

namespace lazuli::detail {

// Both on one device.
void submit_copy(const Region& from, const Region& to);
void submit_clear(const Region& region);
// Of one Index.
void submit_increment(const Region& counter);

}  // namespace lazuli::detail
