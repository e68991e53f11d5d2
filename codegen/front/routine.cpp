#include <lazuli/codegen/front/routine.hpp>

#include <ostream>

namespace lazuli {

const char* detail::name_of(Routine routine) {
#define LAZULI_NAME(name) #name,
  constexpr std::array names{LAZULI_ROUTINES(LAZULI_NAME)};
#undef LAZULI_NAME
  return names.at(static_cast<std::size_t>(routine));
}

std::ostream& operator<<(std::ostream& out, Routine routine) {
  return out << detail::name_of(routine);
}

}  // namespace lazuli
