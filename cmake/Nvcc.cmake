# Compiles the library's few CUDA sources. Calling nvcc directly leaves a parent project's CUDA
# language, and its choice of a host compiler, alone.

set(LAZULI_CUDA_ARCHITECTURES "75;80;90;100;120" CACHE STRING
    "The compute capabilities that the library's CUDA sources are compiled for, from the oldest to the newest")

# lazuli_add_cuda_source(<source>)
function(lazuli_add_cuda_source source)
  if(NOT CUDAToolkit_NVCC_EXECUTABLE)
    message(FATAL_ERROR "The CUDA toolkit in ${CUDAToolkit_BIN_DIR} lacks nvcc. Install that, or "
                        "configure with -DLAZULI_CUDA=OFF.")
  endif()
  set(codes "")
  foreach(architecture ${LAZULI_CUDA_ARCHITECTURES})
    list(APPEND codes -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  # The driver compiles this for any other card.
  list(GET LAZULI_CUDA_ARCHITECTURES 0 oldest)
  list(APPEND codes -gencode=arch=compute_${oldest},code=compute_${oldest})
  cmake_path(GET source STEM name)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
            -MD -MF ${object}.d -std=c++17 -O2 ${codes} --threads 0 -Xfatbin=-compress-all
            -I${PROJECT_BINARY_DIR}/include -Xcompiler=-fPIC,-fvisibility=hidden
            $<$<BOOL:${LAZULI_WERROR}>:--Werror=all-warnings>
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(lazuli_${name} STATIC ${object})
  set_target_properties(lazuli_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(lazuli_${name} PRIVATE CUDA::cudart)
  target_link_libraries(lazuli_internals INTERFACE lazuli_${name})
endfunction()
