# Compiles with COMPILE, and fails unless the first error gives WORDS and the output is short.
execute_process(COMMAND ${COMPILE} RESULT_VARIABLE status ERROR_VARIABLE log)
if(status EQUAL 0)
  message(FATAL_ERROR "It compiled.")
endif()

string(FIND "${log}" "error:" first)
string(SUBSTRING "${log}" ${first} -1 first_error)
string(REGEX REPLACE "\n[^\n]*error:.*" "" first_error "${first_error}")
string(FIND "${first_error}" "${WORDS}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "The first error does not say \"${WORDS}\":\n${log}")
endif()

# The chain of includes, and clang's reasons for passing over other overloads, are not ours to cut.
string(REGEX REPLACE "(   |In file included )from [^\n]*\n" "" log "${log}")
string(REGEX REPLACE "note: candidate function has been explicitly deleted.*" "" log "${log}")
string(REGEX REPLACE "[^\n]" "" line_ends "${log}")
string(LENGTH "${line_ends}" lines)
if(lines GREATER_EQUAL 25)
  message(FATAL_ERROR "The compiler wrote ${lines} lines:\n${log}")
endif()
