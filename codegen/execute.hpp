// The door from typed expressions to compiled code.
#pragma once

#include <lazuli/codegen/plan/formula.hpp>
#include <lazuli/codegen/plan/plan.hpp>
#include <lazuli/codegen/recorder.hpp>
#include <lazuli/core/caches.hpp>

#include <optional>

namespace lazuli::detail {

// What an assignment may change about its destination.
enum class Freedom : std::uint8_t {
  elements,          // a view
  shape,             // an array
  shape_and_device,  // an array that has not had a value yet
};

// What an array or a view holds.
struct Storage {
  Region region;
  Freedom freedom = Freedom::elements;
  RecordingId made_in = freedom == Freedom::elements ? no_recording : current_recording();
};

struct Request {
  Storage* destination;
  Formula formula;
};

// In order. If a check fails or memory runs out, every destination is as it was.
void execute(std::span<const Request> requests);

Plan explain(std::span<const Request> requests, std::optional<Target> target);

// A replay cannot hand buffers from array to array. So inside a capture, a move out of an outer
// array or into one is recorded as a copy, and these say that it was.
std::optional<Region> record_move_from(const Storage& from) noexcept;
bool record_move_into(const Storage& to, const Region& from) noexcept;

}  // namespace lazuli::detail
