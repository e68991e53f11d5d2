# Runs netlib's tester for one TYPE (s, d, c or z) and LEVEL from the folder TESTERS, on the SHIM.
# The testers exit with 0 whatever they find, so this reads their report.
set(name ${TYPE}blat${LEVEL})
set(folder ${CMAKE_CURRENT_BINARY_DIR}/$ENV{LAZULI_DEVICE}.${name}$ENV{LAZULI_PRODUCT_KERNEL})
file(REMOVE_RECURSE ${folder})

# lazuli has its own errors, in place of calls to xerbla.
file(READ ${TESTERS}/${name}.in settings)
string(REGEX REPLACE "\nT( +LOGICAL FLAG, T TO TEST ERROR EXITS)" "\nF\\1" settings "${settings}")
file(WRITE ${folder}/settings "${settings}")

# The counts below show that the shim's routines took the place of the system's.
set(ENV{LD_PRELOAD} ${SHIM})
execute_process(COMMAND ${TESTERS}/xblat${LEVEL}${TYPE} WORKING_DIRECTORY ${folder}
                INPUT_FILE ${folder}/settings OUTPUT_VARIABLE tally COMMAND_ERROR_IS_FATAL ANY)
file(READ ${folder}/${name}.out report)

string(REGEX MATCHALL "\n[A-Z0-9]+ +T PUT F" routines "${settings}")
if(NOT routines OR report MATCHES "FAIL|FATAL|SUSPECT|ABANDONED")
  message(FATAL_ERROR "${report}")
endif()
foreach(line ${routines})
  string(REGEX MATCH "[A-Z0-9]+" routine ${line})
  if(NOT report MATCHES " ${routine} +PASSED THE COMPUTATIONAL TESTS \\( *([0-9]+) CALLS")
    message(FATAL_ERROR "${routine} has not passed:\n${report}")
  endif()
  string(TOLOWER "${routine} ran ${CMAKE_MATCH_1} times" expected)
  if(NOT tally MATCHES "(^|\n)${expected}")
    message(FATAL_ERROR "The shim does not say that ${expected}:\n${tally}")
  endif()
  message("${expected}, and passed")
endforeach()
