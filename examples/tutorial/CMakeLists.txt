cmake_minimum_required(VERSION 3.25)
project(tutorial LANGUAGES CXX)
if(NOT TARGET Weir::weir)
  find_package(Weir REQUIRED)
endif()

foreach(program word_count doors doors_check journal collatz)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE Weir::weir)
endforeach()

add_library(text_plugin MODULE text_plugin.cpp)
target_link_libraries(text_plugin PRIVATE Weir::plugin)
