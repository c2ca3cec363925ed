find_package(doctest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(dimtarget_tests ${sources})
target_include_directories(dimtarget_tests PRIVATE ../src)
target_link_libraries(dimtarget_tests PRIVATE dimtarget doctest::doctest)
add_test(NAME dimtarget_tests COMMAND dimtarget_tests)
