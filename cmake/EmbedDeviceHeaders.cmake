# Writes `output`, which defines device_header() for every .cuh file of the library.
function(lazuli_embed_device_headers output)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/codegen/*.cuh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(rows "")
  foreach(header ${headers})
    cmake_path(GET header STEM name)
    # The printer joins the headers itself, so that a kernel's source stands alone.
    file(STRINGS ${header} includes REGEX "^#include <lazuli/")
    list(TRANSFORM includes REPLACE "#include <.*/(.*).cuh>" "\"\\1\"sv")
    list(JOIN includes ", " includes)
    file(READ ${header} content)
    string(REGEX REPLACE "#(pragma once|include <lazuli/[a-z_./]+>)\n" "" content "${content}")
    string(APPEND rows "    {\"${name}\", {{${includes}}, R\"header(${content})header\"}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include <lazuli/codegen/skeletons/common/launch.hpp>
#include <lazuli/core/immortal.hpp>
#include <map>

lazuli::detail::DeviceHeader lazuli::detail::device_header(std::string_view name) {
  using namespace std::literals;
  struct Table {
    std::map<std::string_view, DeviceHeader> headers{
@rows@    };
  };
  return immortal<Table>().headers.at(name);
}
]])
endfunction()
