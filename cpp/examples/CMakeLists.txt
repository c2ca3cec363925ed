# A project of its own, built against an installed dimtarget.
cmake_minimum_required(VERSION 3.21)
project(dimtarget_example LANGUAGES CXX)

find_package(dimtarget 0.1 REQUIRED)
add_executable(stream stream.cpp)
target_link_libraries(stream PRIVATE dimtarget::dimtarget)
