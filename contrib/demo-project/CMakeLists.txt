cmake_minimum_required(VERSION 3.21)
project(share C)

add_executable(share_test share_test.c share.c)

enable_testing()
add_test(NAME even_split COMMAND share_test 1024)
add_test(NAME uneven_split COMMAND share_test 1023)
