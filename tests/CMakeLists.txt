lazuli_require(doctest-dev doctest)

set(LAZULI_SAMPLE_DATA ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Public sample files; their tests are skipped if the folder is absent")

# The suite <name> is the file <name>_test.cpp, in the folder of the code that it tests. It runs on
# both devices unless it is named here. Inner suites call what the library does not export.
set(inner_suites block differentiate disk_cache emit finish forward graph group import merge nvrtc
                 order parameters place prune quirks sample select simplify steps utilities)
set(host_suites ${inner_suites} explain lowers_to process)
list(APPEND inner_suites polar)  # the one that runs on a GPU too
set(gpu_suites cuda halves matmul peak_memory precision streamed_forms streams vendor)

set(absent_suites "")
if(NOT LAZULI_HAS_CUDA)
  list(APPEND absent_suites ${gpu_suites} nvrtc parameters)
endif()
if(NOT LAZULI_DLPACK_INCLUDE)
  list(APPEND absent_suites dlpack)
endif()

# The oracle is optimised. The rest only hands work to it and to the library.
add_library(test_support OBJECT support/eager_matrix.cpp support/fourier.cpp support/main.cpp
                                support/memory.cpp support/reference.cpp support/spectra.cpp
                                support/support.cpp support/systems.cpp support/wrappers.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                           $<TARGET_PROPERTY:lazuli_internals,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(test_support PUBLIC Boost::headers doctest::doctest Eigen3::Eigen
                                          OpenMP::OpenMP_CXX Threads::Threads)
target_compile_features(test_support PUBLIC cxx_std_20)
target_compile_options(test_support PRIVATE -O1)
set_target_properties(test_support PROPERTIES UNITY_BUILD ${LAZULI_UNITY} UNITY_BUILD_BATCH_SIZE 16)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
if(LAZULI_HAS_CUDA)
  target_sources(test_support PRIVATE support/accuracy.cpp support/nvrtc.cpp)
  target_link_libraries(test_support PUBLIC ${CUDA_nvrtc_LIBRARY})
endif()

add_executable(lazuli_tests include/public_names.cpp lazy/must_not_compile.cpp lazy/type_checks.cpp)
add_executable(inner_tests)
add_executable(threads_tests)  # by itself, so that TSan's build is short
get_property(parts GLOBAL PROPERTY LAZULI_PARTS)
target_link_libraries(lazuli_tests PRIVATE lazuli)
target_link_libraries(inner_tests PRIVATE ${parts} lazuli_internals)
target_link_libraries(threads_tests PRIVATE lazuli)
if(LAZULI_DLPACK_INCLUDE)
  target_include_directories(lazuli_tests SYSTEM PRIVATE ${LAZULI_DLPACK_INCLUDE})
endif()
if(LAZULI_HAS_CUDA)
  # Where CUDA 13 keeps <cuda/std/mdspan>.
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS APPEND /cccl OUTPUT_VARIABLE cccl)
  target_include_directories(lazuli_tests SYSTEM PRIVATE ${cccl})
endif()

foreach(target lazuli_tests inner_tests threads_tests)
  target_link_libraries(${target} PRIVATE test_support)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
# Suites share most of their instantiations, and TEST_SUITE gives each a namespace of its own.
set_target_properties(lazuli_tests inner_tests PROPERTIES UNITY_BUILD ${LAZULI_UNITY}
                                                          UNITY_BUILD_BATCH_SIZE 16)
# These put names in the global one, or show which headers are enough.
set_source_files_properties(include/neighbours_test.cpp include/public_names.cpp
                            lazy/must_not_compile.cpp lazy/type_checks.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(target test_support lazuli_tests inner_tests threads_tests)
  lazuli_enable_warnings(${target})
  # doctest numbers its cases with __COUNTER__.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
  lazuli_use_cuda_runtime(${target})
endforeach()

add_executable(run_on support/run_on.cpp)
target_compile_features(run_on PRIVATE cxx_std_20)
lazuli_use_cuda_runtime(run_on)
lazuli_enable_warnings(run_on)

# Each product kernel takes every product that it can, however small.
function(lazuli_add_forced_tests name)
  foreach(kernel wide narrow small)
    lazuli_add_test(gpu ${name}.${kernel} ${CMAKE_COMMAND} -E env LAZULI_PRODUCT_KERNEL=${kernel}
                    ${ARGN})
  endforeach()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
foreach(source ${sources})
  string(REGEX REPLACE ".*/(.*)_test.cpp" "\\1" suite ${source})
  if(suite IN_LIST absent_suites)
    lazuli_add_disabled_tests(absent.${suite})
    continue()
  elseif(suite IN_LIST inner_suites)
    set(program inner_tests)
  elseif(suite STREQUAL threads)
    set(program threads_tests)
  else()
    set(program lazuli_tests)
  endif()
  target_sources(${program} PRIVATE ${source})
  if(NOT suite IN_LIST gpu_suites)
    lazuli_add_test(cpu ${suite} ${program} --test-suite=${suite})
  endif()
  if(suite STREQUAL matmul)
    lazuli_add_forced_tests(${suite} $<TARGET_FILE:${program}> --test-suite=${suite})
  elseif(NOT suite IN_LIST host_suites AND NOT suite STREQUAL streamed_forms)
    lazuli_add_test(gpu ${suite} ${program} --test-suite=${suite})
  endif()
  if(suite MATCHES ^streamed)
    lazuli_add_test(gpu ${suite}.small ${CMAKE_COMMAND} -E env LAZULI_PRODUCT_KERNEL=streamed
                    $<TARGET_FILE:${program}> --test-suite=${suite})
  endif()
endforeach()
set_tests_properties(cpu.disk_cache PROPERTIES FAIL_REGULAR_EXPRESSION "anew.*anew;FAILURE"
                                               PASS_REGULAR_EXPRESSION "compiled anew")
# These fill, overdraw or measure the GPU's memory, so nothing else may use it meanwhile.
set_tests_properties(gpu.arrays gpu.huge gpu.resources gpu.shortage PROPERTIES RUN_SERIAL ON)
if(LAZULI_HAS_CUDA)
  set_tests_properties(gpu.cuda gpu.peak_memory gpu.vendor PROPERTIES RUN_SERIAL ON)
endif()

add_subdirectory(netlib)
add_subdirectory(ranks)

add_executable(static_arrays core/static_arrays.cpp)
target_link_libraries(static_arrays PRIVATE lazuli Threads::Threads)
target_compile_options(static_arrays PRIVATE -O0)
lazuli_enable_warnings(static_arrays)
foreach(device cpu gpu)
  lazuli_add_test(${device} static_arrays ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:static_arrays>
                  -P ${CMAKE_CURRENT_SOURCE_DIR}/core/eight_at_once.cmake)
endforeach()

add_executable(unseen_failure core/unseen_failure.cpp)
target_link_libraries(unseen_failure PRIVATE lazuli)
lazuli_enable_warnings(unseen_failure)
foreach(device cpu gpu)
  lazuli_add_test(${device} unseen_failure unseen_failure)
  set_tests_properties(${device}.unseen_failure PROPERTIES PASS_REGULAR_EXPRESSION
                       "ended before a wait.*singular")
endforeach()

if(LAZULI_HAS_CUDA)
  lazuli_add_test(gpu tf32_override ${CMAKE_COMMAND} -E env NVIDIA_TF32_OVERRIDE=1
                  $<TARGET_FILE:lazuli_tests> "--test-case=float is not rounded*")
endif()

add_executable(default_device core/default_device.cpp)
target_link_libraries(default_device PRIVATE lazuli)
lazuli_enable_warnings(default_device)
function(add_environment_test name value output)
  add_test(NAME environment.${name} COMMAND default_device)
  set_tests_properties(environment.${name} PROPERTIES ENVIRONMENT LAZULI_DEVICE=${value}
                                                      PASS_REGULAR_EXPRESSION "${output}")
endfunction()
add_environment_test(cpu cpu "^on cpu")
add_environment_test(missing_gpu gpu:99 "there is no gpu:99")
add_environment_test(misspelt cuda "write cpu, gpu or gpu:<number>")

if(LAZULI_HAS_CUDA)
  add_library(old_driver MODULE support/old_driver.cpp)
  set_target_properties(old_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old_driver)
  add_test(NAME environment.old_driver COMMAND default_device)
  set_tests_properties(environment.old_driver PROPERTIES
    ENVIRONMENT_MODIFICATION
      "LAZULI_DEVICE=unset:;LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/old_driver"
    PASS_REGULAR_EXPRESSION "^lazuli: running on the CPU, because the GPU's driver[^\n]*\non cpu\n$")
endif()
add_environment_test(quiet "" "^on [cg]pu")

add_test(NAME environment.log COMMAND default_device)
set_tests_properties(environment.log PROPERTIES ENVIRONMENT "LAZULI_DEVICE=cpu;LAZULI_LOG=1"
                                                PASS_REGULAR_EXPRESSION "on cpu:.*1 +copy.*dst 2×1")
add_test(NAME environment.trace COMMAND default_device)
set_tests_properties(environment.trace PROPERTIES ENVIRONMENT "LAZULI_DEVICE=cpu;LAZULI_LOG=2"
                     PASS_REGULAR_EXPRESSION "after import:.*after finish:.*on cpu:")

# g++ looks for a precompiled header in each include folder, and that saves most of each compile.
set(precompiled ${CMAKE_CURRENT_BINARY_DIR}/precompiled)
set(compiler ${CMAKE_CXX_COMPILER} -std=c++20 -I${precompiled}
             "-I$<JOIN:$<TARGET_PROPERTY:test_support,INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
file(MAKE_DIRECTORY ${precompiled}/lazuli)
add_test(NAME must_not_compile.header
         COMMAND ${compiler} -c -w -x c++-header ${PROJECT_SOURCE_DIR}/include/lazuli/lazuli.hpp
                 -o ${precompiled}/lazuli/lazuli.hpp.gch
         COMMAND_EXPAND_LISTS)
set_tests_properties(must_not_compile.header PROPERTIES FIXTURES_SETUP precompiled)

set(mistakes ${CMAKE_CURRENT_SOURCE_DIR}/lazy/must_not_compile.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${mistakes})
file(STRINGS ${mistakes} cases REGEX "if defined.*//")
foreach(case ${cases})
  string(REGEX MATCH "defined\\((.*)\\) +// (.*)" matched "${case}")
  string(TOLOWER ${CMAKE_MATCH_1} name)
  set(compile ${compiler} -fsyntax-only -D${CMAKE_MATCH_1} ${mistakes})
  add_test(NAME must_not_compile.${name}
           COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compile}" "-DWORDS=${CMAKE_MATCH_2}"
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/lazy/first_error.cmake)
  set_tests_properties(must_not_compile.${name} PROPERTIES FIXTURES_REQUIRED precompiled)
endforeach()

add_test(NAME must_not_compile.before_cxx20
         COMMAND ${CMAKE_COMMAND} "-DCOMPILE=${compiler};-std=c++17;-fsyntax-only;${mistakes}"
                 "-DWORDS=compile with -std=c++20"
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/lazy/first_error.cmake)

add_subdirectory(manual)

foreach(program convert conventions sparse_results)
  add_executable(${program} numpy/${program}.cpp)
  target_link_libraries(${program} PRIVATE lazuli)
  target_compile_options(${program} PRIVATE -O0)
  lazuli_enable_warnings(${program})
endforeach()
if(LAZULI_PYTHON)
  lazuli_add_test(cpu numpy ${LAZULI_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/numpy/round_trip.py
                  $<TARGET_FILE:convert>)
  foreach(device cpu gpu)
    lazuli_add_test(${device} numpy.conventions ${LAZULI_PYTHON}
                    ${CMAKE_CURRENT_SOURCE_DIR}/numpy/conventions.py $<TARGET_FILE:conventions>)
    lazuli_add_test(${device} numpy.sparse_results ${LAZULI_PYTHON}
                    ${CMAKE_CURRENT_SOURCE_DIR}/numpy/sparse_results.py
                    $<TARGET_FILE:sparse_results> ${LAZULI_SAMPLE_DATA})
  endforeach()
else()
  lazuli_add_disabled_tests(absent.numpy)
endif()

option(LAZULI_FUZZ "Build the readers' fuzzer, which needs clang" OFF)
if(LAZULI_FUZZ)
  add_subdirectory(fuzz)
endif()

if(LAZULI_PYTHON)
  add_subdirectory(random)
endif()
