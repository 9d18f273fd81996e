# Run by CPack. Only debug information goes, since weir-probe needs the names of functions.
file(GLOB_RECURSE files ${CPACK_TEMPORARY_DIRECTORY}/*)
list(FILTER files INCLUDE REGEX "/usr/(bin/[^/]+|lib/libweir\\.so\\.[^/]+)$")
execute_process(COMMAND strip --strip-debug ${files} COMMAND_ERROR_IS_FATAL ANY)
