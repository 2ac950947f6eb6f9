# A project of its own, whose CUDA test runs where there is no GPU. See docs/installing.md.
cmake_minimum_required(VERSION 3.25)
project(Reverse LANGUAGES CXX CUDA)

find_package(CudaSim 0.1 REQUIRED)

enable_testing()
add_simulated_program(reverse_test reverse_test.cu)
add_test(NAME reverse COMMAND reverse_test)
