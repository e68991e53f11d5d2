add_library(blas_shim SHARED shim.cpp)
target_link_libraries(blas_shim PRIVATE lazuli ${CMAKE_DL_LIBS})
target_compile_options(blas_shim PRIVATE -O0)
lazuli_enable_warnings(blas_shim)
lazuli_use_cuda_runtime(blas_shim)

find_path(LAZULI_NETLIB_TESTERS xblat2s PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas
          DOC "The folder of netlib's BLAS testers, which Debian packages as libblas-test")
foreach(device cpu gpu)
  foreach(level 2 3)
    foreach(type s d c z)
      lazuli_add_test(${device} netlib.${type}${level} ${CMAKE_COMMAND} -DTYPE=${type}
                      -DLEVEL=${level} -DTESTERS=${LAZULI_NETLIB_TESTERS}
                      -DSHIM=$<TARGET_FILE:blas_shim> -P ${CMAKE_CURRENT_SOURCE_DIR}/judge.cmake)
      if(NOT LAZULI_NETLIB_TESTERS)
        set_tests_properties(${device}.netlib.${type}${level} PROPERTIES DISABLED ON)
      endif()
    endforeach()
  endforeach()
endforeach()
if(LAZULI_NETLIB_TESTERS)
  foreach(type s c)
    lazuli_add_forced_tests(netlib.${type}3 ${CMAKE_COMMAND} -DTYPE=${type} -DLEVEL=3
                            -DTESTERS=${LAZULI_NETLIB_TESTERS} -DSHIM=$<TARGET_FILE:blas_shim>
                            -P ${CMAKE_CURRENT_SOURCE_DIR}/judge.cmake)
  endforeach()
endif()
