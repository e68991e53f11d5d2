# Writes `output`, which defines device_header() for codegen/kernels/device/<name>.cuh.
function(lazuli_embed_device_headers output)
  set(branches "")
  foreach(name ${ARGN})
    set(header ${PROJECT_SOURCE_DIR}/codegen/kernels/device/${name}.cuh)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} content)
    # The printer joins the headers itself, so that a kernel's source stands alone.
    string(REGEX REPLACE "#(pragma once|include \"[a-z_.]+\")\n" "" content "${content}")
    string(APPEND branches
           "  if (name == \"${name}\") {\n    return R\"header(${content})header\";\n  }\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include <lazuli/codegen/kernels/device_headers.hpp>

std::string_view lazuli::detail::device_header(std::string_view name) {
@branches@  return {};
}
]])
endfunction()
