file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(lks_test_support STATIC ${support})
target_link_libraries(lks_test_support PUBLIC lks_launch lks_io lks_dist lks_kernels lks_core PkgConfig::CHECK)
target_compile_definitions(lks_test_support PUBLIC
  LKS_SOURCE_DIR="${PROJECT_SOURCE_DIR}" LKS_BINARY_DIR="${PROJECT_BINARY_DIR}")

# Each FOLDER/test_NAME.c is one program, and the test FOLDER_NAME.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  core/test_*.c kernels/test_*.c dist/test_*.c io/test_*.c launch/test_*.c released/test_*.c)
foreach(source ${suites})
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE lks_test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endforeach()

# The linker would silently take one of two functions that share a name.
add_test(NAME distinct_symbols COMMAND sh -c "nm -g --defined-only \"$@\" | awk '$2 == \"T\" && seen[$3]++ { print twice = $3 } END { exit length(twice) || !NR }'"
  sh $<TARGET_FILE:lks_core> $<TARGET_FILE:lks_kernels> $<TARGET_FILE:lks_dist> $<TARGET_FILE:lks_io> $<TARGET_FILE:lks_launch>)

# Folders that need more than that say so themselves.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# An mpirun that ends removes the session folder that another is just creating, so each test gets its own.
get_directory_property(folders SUBDIRECTORIES)
foreach(folder ${CMAKE_CURRENT_SOURCE_DIR} ${folders})
  get_directory_property(names DIRECTORY ${folder} TESTS)
  foreach(name ${names})
    set(sessions ${CMAKE_CURRENT_BINARY_DIR}/mpi/${name})
    file(MAKE_DIRECTORY ${sessions})
    set_property(TEST ${name} DIRECTORY ${folder} APPEND PROPERTY ENVIRONMENT OMPI_MCA_orte_tmpdir_base=${sessions})
  endforeach()
endforeach()
