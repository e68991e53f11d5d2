lazuli_add_folder(planner)

lazuli_embed_device_headers(${CMAKE_CURRENT_BINARY_DIR}/device_headers.cpp)
target_sources(lazuli_planner PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/device_headers.cpp)
