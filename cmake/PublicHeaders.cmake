# Finds the headers that a user's program reaches. Only these are installed, and only what they
# declare is exported. Sets LAZULI_INNER_HEADERS, as paths under lazuli/, and LAZULI_EXPORTS.

file(GLOB unread CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/lazuli/*.hpp)
set(LAZULI_INNER_HEADERS "")
while(unread)
  list(POP_FRONT unread header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} included REGEX "^#include <lazuli/.*/.*>")
  list(TRANSFORM included REPLACE "#include <lazuli/(.*)>.*" "\\1")
  list(REMOVE_ITEM included ${LAZULI_INNER_HEADERS})
  list(APPEND LAZULI_INNER_HEADERS ${included})
  list(TRANSFORM included PREPEND ${PROJECT_SOURCE_DIR}/)
  list(APPEND unread ${included})
endwhile()

# The library's files start with this one, and all else in them is hidden. It leaves out lazy/,
# which is slow to parse and hides nothing.
set(exported ${LAZULI_INNER_HEADERS})
list(FILTER exported EXCLUDE REGEX "^lazy/")
list(TRANSFORM exported REPLACE "(.+)" "#include <lazuli/\\1>")
list(JOIN exported "\n" exported)
set(LAZULI_EXPORTS ${PROJECT_BINARY_DIR}/exports.hpp)
file(CONFIGURE OUTPUT ${LAZULI_EXPORTS} CONTENT [[
#pragma GCC visibility push(default)
@exported@
#pragma GCC visibility pop
]])
