# A user's project. It finds an installed lazuli, or fetches the one at FROM_GIT.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(lazuli GIT_REPOSITORY ${FROM_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(lazuli)
else()
  find_package(lazuli 0.1 REQUIRED)
endif()

foreach(unwanted lazuli_tests demo lazuli_bench)
  if(TARGET ${unwanted})
    message(FATAL_ERROR "lazuli has added ${unwanted} to this project.")
  endif()
endforeach()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE lazuli::lazuli)

if(WITH_CU_FILE)
  enable_language(CUDA)
  target_sources(consumer PRIVATE beside_thrust.cu)
  target_compile_definitions(consumer PRIVATE WITH_CU_FILE)
endif()
