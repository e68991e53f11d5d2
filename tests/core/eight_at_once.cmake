# Starts the PROGRAM 8 times at once on an empty kernel cache. Each must succeed, in silence.
set(ENV{LAZULI_CACHE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/$ENV{LAZULI_DEVICE}.empty_cache)
file(REMOVE_RECURSE $ENV{LAZULI_CACHE_DIR})

# The commands of a pipeline run side by side.
string(REPEAT "COMMAND;${PROGRAM};" 8 commands)
execute_process(${commands} ERROR_VARIABLE complaints COMMAND_ERROR_IS_FATAL ANY)
if(complaints)
  message(FATAL_ERROR "${complaints}")
endif()
