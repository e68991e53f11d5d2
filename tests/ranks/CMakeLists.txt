if(NOT TARGET lazuli::mpi)
  add_test(NAME cpu.ranks COMMAND false)
  set_tests_properties(cpu.ranks PROPERTIES DISABLED ON)
  return()
endif()

add_executable(ranks_tests main.cpp arrays.cpp collectives.cpp failures.cpp formulas.cpp)
target_link_libraries(ranks_tests PRIVATE lazuli::mpi doctest::doctest)
target_compile_definitions(ranks_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
set_target_properties(ranks_tests PROPERTIES UNITY_BUILD ${LAZULI_UNITY})
lazuli_enable_warnings(ranks_tests)
target_compile_options(ranks_tests PRIVATE -O0 $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)

# The ranks share this machine's cores and memory, and a hang is a failure. Open MPI never frees
# some of its memory.
function(add_ranks_test device name ranks program)
  lazuli_add_test(${device} ${name} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                  $<TARGET_FILE:${program}> ${ARGN})
  set_property(TEST ${device}.${name} APPEND PROPERTY ENVIRONMENT
               OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
               OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
               OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=lo
               OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_mpi_yield_when_idle=1 LSAN_OPTIONS=detect_leaks=0)
  set_tests_properties(${device}.${name} PROPERTIES TIMEOUT 300)
endfunction()

foreach(ranks 1 2 3 5)
  add_ranks_test(cpu ranks.${ranks} ${ranks} ranks_tests)
endforeach()
foreach(ranks 2 4)
  add_ranks_test(gpu ranks.${ranks} ${ranks} ranks_tests)
endforeach()
add_ranks_test(cpu ranks.leaving 3 ranks_tests leave)
set_tests_properties(cpu.ranks.leaving PROPERTIES PASS_REGULAR_EXPRESSION "rank 1 is leaving"
                                                  FAIL_REGULAR_EXPRESSION "went on")
