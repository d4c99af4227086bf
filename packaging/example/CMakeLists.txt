cmake_minimum_required(VERSION 3.22)
project(Squares C CXX)

find_package(Kernelsmith 0.1 REQUIRED)
add_executable(squares main.cpp)
target_link_libraries(squares PRIVATE Kernelsmith::api)
