cmake_minimum_required(VERSION 3.16)
project(words C CXX)

add_library(words SHARED words.c)
add_executable(count main.c)
add_executable(strict strict.cpp)
target_link_libraries(count words)
target_link_libraries(strict words)
