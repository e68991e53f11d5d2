# Writes `output`, which defines device_header() for the files of codegen/kernels/device.
function(lazuli_embed_device_headers output)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/codegen/kernels/device/*.cuh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(branches "")
  foreach(header ${headers})
    cmake_path(GET header STEM name)
    # The printer joins the headers itself, so that a kernel's source stands alone.
    file(STRINGS ${header} includes REGEX "^#include \"")
    list(TRANSFORM includes REPLACE "#include \"(.*).cuh\"" "\"\\1\"sv")
    list(JOIN includes ", " includes)
    file(READ ${header} content)
    string(REGEX REPLACE "#(pragma once|include \"[a-z_.]+\")\n" "" content "${content}")
    string(APPEND branches "  if (name == \"${name}\") {\n"
                           "    return {{${includes}}, R\"header(${content})header\"};\n  }\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include <lazuli/codegen/kernels/device_headers.hpp>

lazuli::detail::DeviceHeader lazuli::detail::device_header(std::string_view name) {
  using namespace std::literals;
@branches@  return {};
}
]])
endfunction()
