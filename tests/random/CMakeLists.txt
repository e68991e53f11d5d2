# Nothing here is part of `all`: build the target random_statements.
set(LAZULI_RANDOM_STATEMENTS 200 CACHE STRING "How many to generate, a multiple of 50")
set(LAZULI_REPRODUCER "" CACHE FILEPATH "A program that a failure printed, for the target reproducer")

add_library(trials STATIC EXCLUDE_FROM_ALL contents.cpp gradient_check.cpp memory.cpp trial.cpp
            exact/algebra.cpp exact/bounded.cpp exact/elementwise.cpp exact/functions.cpp
            exact/indexing.cpp exact/lines.cpp exact/reductions.cpp exact/shaping.cpp
            exact/structure.cpp exact/transforms.cpp)
target_link_libraries(trials PUBLIC lazuli PRIVATE Eigen3::Eigen)
target_include_directories(trials PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(trials PRIVATE -O1)
set_target_properties(trials PROPERTIES UNITY_BUILD ${LAZULI_UNITY} UNITY_BUILD_BATCH_SIZE 14)
lazuli_enable_warnings(trials)

file(GLOB generator CONFIGURE_DEPENDS *.py)
math(EXPR last "${LAZULI_RANDOM_STATEMENTS} - 1")
foreach(first RANGE 0 ${last} 50)
  add_custom_command(OUTPUT from_${first}.cpp DEPENDS ${generator}
                     COMMAND ${LAZULI_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${first} 50
                             from_${first}.cpp)
  list(APPEND generated from_${first}.cpp)
endforeach()

add_library(statements OBJECT EXCLUDE_FROM_ALL runner.cpp ${generated})
target_link_libraries(statements PUBLIC trials)
target_compile_options(statements PUBLIC -O0)
target_precompile_headers(statements PRIVATE trial.hpp)

add_executable(random_statements EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(random_statements PRIVATE statements)
if(TARGET lazuli::mpi)
  add_executable(random_statements_on_ranks EXCLUDE_FROM_ALL on_ranks.cpp)
  target_link_libraries(random_statements_on_ranks PRIVATE statements lazuli::mpi)
endif()

if(LAZULI_REPRODUCER)
  add_executable(reproducer EXCLUDE_FROM_ALL ${LAZULI_REPRODUCER})
  target_link_libraries(reproducer PRIVATE trials)
  target_compile_options(reproducer PRIVATE -O0 -g)
endif()
