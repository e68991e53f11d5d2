# Every statement runs through this part.
lazuli_add_part(runtime -O2)
# This one runs once for each new statement, so optimising it harder would only slow the build.
lazuli_add_part(planner -O1)

# From the bottom up: a folder includes only from those before it. scripts/lint reads this list.
set(layers element front graph steps target skeletons routines passes cpu cuda runtime)
foreach(layer ${layers})
  add_subdirectory(${layer})
endforeach()
