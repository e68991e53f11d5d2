# Finds the dependencies, and defines the functions that our own targets share.
# Sets LAZULI_HAS_CUDA and, with it, LAZULI_CUDA_LIBRARIES.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  # Formulas are many small templates. g++ compiles them sooner if it seldom collects its garbage,
  # and makes no function of std::forward.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=1000000;-ffold-simple-inlines>")
  endif()
endif()

# lazuli_require(<Debian's package> <name> [find_package's arguments])
macro(lazuli_require package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "lazuli needs ${name}: on Debian and Ubuntu, install ${package}.")
  endif()
endmacro()

lazuli_require(libeigen3-dev Eigen3 NO_MODULE)
lazuli_require(libboost-dev Boost 1.74 CONFIG)
lazuli_require("libomp-dev for clang" OpenMP COMPONENTS CXX)
find_package(Threads REQUIRED)
lazuli_require(zlib1g-dev ZLIB)
# Debian's CMake package for libzip fails unless that library's programs are installed too.
find_path(LAZULI_ZIP_INCLUDE_DIR zip.h)
find_library(LAZULI_ZIP_LIBRARY zip)
if(NOT LAZULI_ZIP_INCLUDE_DIR OR NOT LAZULI_ZIP_LIBRARY)
  message(FATAL_ERROR "lazuli needs libzip: on Debian and Ubuntu, install libzip-dev.")
endif()
add_library(lazuli::zip UNKNOWN IMPORTED)
set_target_properties(lazuli::zip PROPERTIES IMPORTED_LOCATION ${LAZULI_ZIP_LIBRARY}
                                             INTERFACE_INCLUDE_DIRECTORIES ${LAZULI_ZIP_INCLUDE_DIR})
include(Lapacke)

if(LAZULI_TESTS OR LAZULI_EXAMPLES)
  find_path(LAZULI_DLPACK_INCLUDE dlpack/dlpack.h DOC "DLPack's header, in Debian's libdlpack-dev")
  find_program(LAZULI_PYTHON python3 DOC "For the tests with NumPy, SciPy and PyTorch")
endif()

set(LAZULI_HAS_CUDA OFF)
if(LAZULI_CUDA)
  # 12.8 is the first runtime that loads kernels without linking the driver.
  find_package(CUDAToolkit 12.8 QUIET)
  set(LAZULI_HAS_CUDA ${CUDAToolkit_FOUND})
endif()

if(LAZULI_HAS_CUDA)
  # A toolkit can be installed in pieces, and CMake is content with its runtime.
  set(libraries cublas cublasLt cufft cusolver cusparse nvrtc)
  set(headers cublas_v2.h cublasLt.h cufft.h cusolverDn.h cusparse.h nvrtc.h)
  foreach(library header IN ZIP_LISTS libraries headers)
    find_file(LAZULI_HEADER_${library} ${header} HINTS ${CUDAToolkit_INCLUDE_DIRS})
    if(NOT CUDA_${library}_LIBRARY OR NOT LAZULI_HEADER_${library})
      message(FATAL_ERROR "The CUDA toolkit in ${CUDAToolkit_BIN_DIR} lacks lib${library} or "
                          "${header}. Install that, or configure with -DLAZULI_CUDA=OFF.")
    endif()
  endforeach()
  message(STATUS "lazuli: GPU and CPU back ends, with CUDA ${CUDAToolkit_VERSION}")
  # By file, because CMake's CUDA::nvrtc target links libcuda, and then no program would start
  # on a machine without a driver.
  set(LAZULI_CUDA_LIBRARIES CUDA::cudart CUDA::cublas CUDA::cublasLt CUDA::cufft CUDA::cusolver
                            CUDA::cusparse ${CUDA_nvrtc_LIBRARY} ${CMAKE_DL_LIBS})
else()
  message(STATUS "lazuli: CPU back end only; the GPU back end needs CUDA 12.8 or later")
endif()

function(lazuli_enable_warnings target)
  set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)
  set(cuda_warnings -Xcompiler=-Wall,-Wextra)
  if(LAZULI_WERROR)
    list(APPEND warnings -Werror)
    list(APPEND cuda_warnings --Werror=all-warnings)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
                                           "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings}>")
endfunction()

# For a program of ours that calls CUDA itself, if there is a toolkit.
function(lazuli_use_cuda_runtime target)
  if(LAZULI_HAS_CUDA)
    target_compile_definitions(${target} PRIVATE LAZULI_HAS_CUDA)
    target_link_libraries(${target} PRIVATE CUDA::cudart)
  endif()
endfunction()

# Adds the test <device>.<name>, which runs the rest of the arguments on `cpu` or `gpu`.
function(lazuli_add_test device name program)
  if(NOT LAZULI_TESTS)
    return()
  endif()
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  add_test(NAME ${device}.${name} COMMAND run_on ${device} ${program} ${ARGN})
  # Tests run side by side, so a thread that spins takes a core from another test.
  set(environment OMP_WAIT_POLICY=passive LAZULI_CACHE_DIR=${PROJECT_BINARY_DIR}/kernels
                  LAZULI_SAMPLE_DATA=${LAZULI_SAMPLE_DATA})
  set_tests_properties(${device}.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "${environment}")
endfunction()

# Tests whose tools are missing still show in the report, as disabled.
function(lazuli_add_disabled_tests)
  if(NOT LAZULI_TESTS)
    return()
  endif()
  foreach(name ${ARGN})
    add_test(NAME ${name} COMMAND false)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endforeach()
endfunction()
