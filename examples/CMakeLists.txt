add_subdirectory(s4)

# The tests build the tutorial against an installed tree. Here it is only shown to the linter.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "")
add_subdirectory(tutorial EXCLUDE_FROM_ALL)
