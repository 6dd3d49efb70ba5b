# These run the program, and a compiler on what it writes. They use the support of tests/data.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(source ${suites})
  string(REGEX REPLACE "test_(.*)\\.py" "\\1" name ${source})
  add_test(NAME export_${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/data/run.sh $<TARGET_FILE:lockstep> test_${name})
  set_tests_properties(export_${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
# Most of its time is the compiler's, and tests/io/test_onnx.c writes C under the sanitizers.
set_tests_properties(export_code PROPERTIES LABELS unsanitized)
