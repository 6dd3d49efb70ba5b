# These reach the product only through the shared library and the program.
find_package(MPI REQUIRED COMPONENTS C)
add_library(api_sample OBJECT sample.c)
target_link_libraries(api_sample PUBLIC lockstep_library lks_test_support)

foreach(name allocations misuse steps threads tools training)
  add_executable(api_${name} test_${name}.c)
  target_link_libraries(api_${name} PRIVATE api_sample)
  add_test(NAME api_${name} COMMAND api_${name})
  set_tests_properties(api_${name} PROPERTIES TIMEOUT 600)
endforeach()
set_tests_properties(api_allocations PROPERTIES LABELS unsanitized)

add_executable(api_embedded embedded.c ${PROJECT_SOURCE_DIR}/launch/program/leaks.c)
target_link_libraries(api_embedded PRIVATE lockstep_library MPI::MPI_C m)
set_target_properties(api_embedded PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(api_training api_embedded)

if(TARGET lks_cuda_host)
  add_test(NAME cuda_api COMMAND api_steps)
  set_tests_properties(cuda_api PROPERTIES TIMEOUT 600
    ENVIRONMENT "LOCKSTEP_CUDA_MODULE=$<TARGET_FILE:cuda_doubles>;LKS_DOUBLE_GPUS=1;LKS_TEST_ARCHITECTURE=GPU")
endif()

add_test(NAME api_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package.sh ${PROJECT_BINARY_DIR})
set_tests_properties(api_package PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 LABELS unsanitized)
