cmake_minimum_required(VERSION 3.25)
project(weir_s4 LANGUAGES CXX)
if(NOT TARGET Weir::weir)
  find_package(Weir REQUIRED)
endif()

add_executable(weir-s4 classifier.cpp corpus.cpp hashtags.cpp main.cpp naive_bayes.cpp options.cpp
                       ping_pong.cpp real_tweets.cpp router.cpp search.cpp tweets.cpp wire.cpp
                       words.cpp)
target_link_libraries(weir-s4 PRIVATE Weir::weir Weir::allocator)
