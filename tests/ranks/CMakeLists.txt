if(NOT TARGET lazuli::mpi)
  lazuli_add_disabled_tests(absent.ranks)
  return()
endif()

add_executable(ranks_tests main.cpp arrays.cpp collectives.cpp failures.cpp formulas.cpp ranks.cpp
               solvers.cpp)
target_link_libraries(ranks_tests PRIVATE lazuli::mpi doctest::doctest)
target_compile_definitions(ranks_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
set_target_properties(ranks_tests PROPERTIES UNITY_BUILD ${LAZULI_UNITY})
lazuli_enable_warnings(ranks_tests)
target_compile_options(ranks_tests PRIVATE -O0 $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)

# A hang is a failure.
function(add_ranks_test device name ranks program)
  lazuli_add_test(${device} ${name} ${PROJECT_SOURCE_DIR}/scripts/on-ranks ${ranks}
                  $<TARGET_FILE:${program}> ${ARGN})
  set_property(TEST ${device}.${name} APPEND PROPERTY ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE})
  set_tests_properties(${device}.${name} PROPERTIES TIMEOUT 300 PROCESSORS ${ranks})
endfunction()

foreach(ranks 1 2 3 5)
  add_ranks_test(cpu ranks.${ranks} ${ranks} ranks_tests)
endforeach()
foreach(ranks 2 4)
  add_ranks_test(gpu ranks.${ranks} ${ranks} ranks_tests)
endforeach()
if(LAZULI_EXAMPLES)
  foreach(device cpu gpu)
    add_ranks_test(${device} ranks.k_means 3 k_means_on_ranks)
    add_ranks_test(${device} ranks.poisson 3 poisson_on_ranks 40 poisson_on_ranks.pgm)
  endforeach()
endif()
add_ranks_test(gpu ranks.through_the_host 2 ranks_tests)
set_property(TEST gpu.ranks.through_the_host APPEND PROPERTY ENVIRONMENT NCCL_HOSTID=shared)
set_tests_properties(gpu.ranks.2 gpu.ranks.4 PROPERTIES FAIL_REGULAR_EXPRESSION "through the host")
# These overdraw the GPU's memory, and NCCL's waiting kernels take the time of any neighbour.
set_tests_properties(gpu.ranks.2 gpu.ranks.4 gpu.ranks.through_the_host PROPERTIES RUN_SERIAL ON)
foreach(how throw exit return)
  add_ranks_test(cpu ranks.leaving.${how} 3 ranks_tests leave ${how})
  set_tests_properties(cpu.ranks.leaving.${how} PROPERTIES FAIL_REGULAR_EXPRESSION "went on"
                       PASS_REGULAR_EXPRESSION "rank 1 is leaving.*ends the job")
endforeach()
# No destructor runs after exit(), so there it is MPI that ends the job, in its own words.
set_tests_properties(cpu.ranks.leaving.exit PROPERTIES PASS_REGULAR_EXPRESSION "rank 1 is leaving")
