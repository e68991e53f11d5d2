# The readers are compiled again, so that they alone are traced.
get_target_property(traced lazuli_io SOURCES)
add_executable(fuzz_readers readers.cpp ${traced})
set_target_properties(fuzz_readers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
get_property(parts GLOBAL PROPERTY LAZULI_PARTS)
list(REMOVE_ITEM parts lazuli_io)
target_link_libraries(fuzz_readers PRIVATE ${parts} lazuli_internals)
target_compile_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
lazuli_enable_warnings(fuzz_readers)

# New inputs go to the first folder. Large allocations fail, as they would on a small machine.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus)
add_test(NAME fuzz.readers COMMAND fuzz_readers -seed=1 -runs=40000 -max_len=1200 -timeout=20
                                   -verbosity=0 corpus ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
set_tests_properties(fuzz.readers PROPERTIES ENVIRONMENT
  "LAZULI_DEVICE=cpu;ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=32")
