cmake_minimum_required(VERSION 3.22)
project(lazuli VERSION 0.2.0 DESCRIPTION "A linear-algebra language for NVIDIA GPUs" LANGUAGES CXX)

option(LAZULI_CUDA "Build the GPU back end if the CUDA toolkit is found" ON)
option(LAZULI_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_BENCH "Offer the target lazuli_bench" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_INSTALL "Install the library and its package files" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_UNITY "Compile the library's small files in batches" ON)
option(LAZULI_WERROR "Treat warnings in lazuli's own code as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Toolchain)
include(EmbedDeviceHeaders)
include(PublicHeaders)
include(Parts)
include(Nvcc)

# The inner folders are included as <lazuli/core/...>, without the repository on the include path.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/lazuli)
set(inner_folders core codegen lazy io assembly)
foreach(folder ${inner_folders})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/include/lazuli/${folder}
       SYMBOLIC)
endforeach()

# Shared, with Eigen's symbols hidden, so that a user's Eigen may be built with other flags.
add_library(lazuli SHARED)
add_library(lazuli::lazuli ALIAS lazuli)
set_target_properties(lazuli PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(lazuli PUBLIC cxx_std_20)
target_include_directories(lazuli PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(lazuli PUBLIC Boost::headers PRIVATE $<BUILD_INTERFACE:lazuli_internals>)
# A function that a table declares and nobody defines is an error here, and not at its first call.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(lazuli PRIVATE LINKER:--no-undefined)
endif()
target_link_options(lazuli PRIVATE LINKER:-Bsymbolic-functions
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# CMake before 3.25.2 does not know nvcc's C++20.
target_compile_options(lazuli INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20>)

foreach(folder ${inner_folders})
  add_subdirectory(${folder})
endforeach()

include(Mpi)
if(LAZULI_INSTALL)
  include(Package)
endif()
if(LAZULI_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(LAZULI_EXAMPLES)
  add_subdirectory(examples)
endif()
if(LAZULI_BENCH)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
