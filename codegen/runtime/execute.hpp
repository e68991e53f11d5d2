// The door from typed expressions to compiled code.
#pragma once

#include <lazuli/codegen/front/formula.hpp>
#include <lazuli/codegen/front/plan.hpp>
#include <lazuli/codegen/runtime/storage.hpp>
#include <lazuli/core/caches.hpp>

#include <optional>

namespace lazuli::detail {

struct Request {
  Storage* destination;
  Formula formula;
};

// In order. A request whose check fails, or for which memory runs out, leaves its destination as it
// was.
void execute(std::span<const Request> requests);

// Where a new array for that formula goes.
Device placement_of(const Formula& formula, Shape shape);

// Whether a QR of such a matrix, under the settings in force, leaves Q and R themselves.
bool qr_forms_q(Shape shape, ElementType type, Device device);
// Whether a GPU solves with such a band's dense factors faster than with the band itself.
bool keeps_dense_factors(Method method, ElementType type, Index order, Index below, Index above,
                         Device gpu);

Plan explain(std::span<const Request> requests, std::optional<Target> target);

// Every rank of a group calls these, when it begins and when it ends.
void connect_gpus(const Communicator& group);
void disconnect_gpus(const Communicator& group);

}  // namespace lazuli::detail
