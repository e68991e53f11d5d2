# Installs the library with a CMake package and a pkg-config file, all relocatable, and packs them.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lazuli)
install(TARGETS lazuli EXPORT lazuli)
install(EXPORT lazuli NAMESPACE lazuli:: FILE lazuliTargets.cmake DESTINATION ${package_dir})
install(DIRECTORY include/lazuli DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(header ${LAZULI_INNER_HEADERS})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lazuli/${folder})
endforeach()
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lazuli)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lazuli)
# So that it finds the CUDA libraries that it was built with.
set_target_properties(lazuli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

configure_file(cmake/lazuliConfig.cmake.in package/lazuliConfig.cmake @ONLY)
# A program written for one release builds with every later one.
write_basic_package_version_file(package/lazuliConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/Mpi.cmake ${PROJECT_BINARY_DIR}/package/lazuliConfig.cmake
              ${PROJECT_BINARY_DIR}/package/lazuliConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/lazuli.pc.in package/lazuli.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/lazuli.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(back_end cpu)
  if(LAZULI_HAS_CUDA)
    set(back_end cuda${CUDAToolkit_VERSION_MAJOR})
  endif()
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_FILE_NAME lazuli-${PROJECT_VERSION}-${back_end}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
