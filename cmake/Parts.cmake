# The library is linked from parts, each of which is one or more folders with the same options.

# What every part is compiled and linked with.
add_library(lazuli_internals INTERFACE)
target_compile_features(lazuli_internals INTERFACE cxx_std_20)
target_include_directories(lazuli_internals INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                      ${PROJECT_BINARY_DIR}/include)
target_link_libraries(lazuli_internals INTERFACE Boost::headers Eigen3::Eigen OpenMP::OpenMP_CXX
                      Threads::Threads lazuli::lapacke lazuli::zip ZLIB::ZLIB ${LAZULI_CUDA_LIBRARIES})

# lazuli_add_part(<name> <optimisation>) makes the object library lazuli_<name>.
function(lazuli_add_part name optimisation)
  set(part lazuli_${name})
  add_library(${part} OBJECT)
  target_sources(lazuli PRIVATE $<TARGET_OBJECTS:${part}>)
  set_property(GLOBAL APPEND PROPERTY LAZULI_PARTS ${part})
  target_link_libraries(${part} PRIVATE lazuli_internals)
  # Most files take less time to compile than their headers. Those with options stay on their own.
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        UNITY_BUILD ${LAZULI_UNITY} UNITY_BUILD_BATCH_SIZE 20)
  set_target_properties(${part} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${part} PRIVATE -include${LAZULI_EXPORTS})
  # The back end deals out the work itself.
  target_compile_definitions(${part} PRIVATE EIGEN_DONT_PARALLELIZE)
  # A parent project often has no build type, and the library is useless unoptimised.
  target_compile_options(${part} PRIVATE $<$<CONFIG:,Release>:${optimisation}>)
  # Without errno and traps, loops over square roots and selections vectorise; no result changes.
  # Without contraction, formulas round as written on any processor.
  target_compile_options(${part} PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=off)
  # Calls within the library need not go through its symbol table.
  target_compile_options(${part} PRIVATE -fno-semantic-interposition)
  lazuli_enable_warnings(${part})
endfunction()

# lazuli_add_folder(<part> [EXCEPT <regex>]) adds the sources of this folder, and of those below it.
function(lazuli_add_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" EXCEPT "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "/(${arg_EXCEPT})[.]cpp$")
  endif()
  target_sources(lazuli_${name} PRIVATE ${sources})
endfunction()
