# These run the program on files that h5py and NumPy write, and take the expected values from NumPy.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(source ${suites})
  string(REGEX REPLACE "test_(.*)\\.py" "data_\\1" name ${source})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:lockstep> ${source})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
endforeach()
set_tests_properties(data_from_root PROPERTIES LABELS unsanitized)
