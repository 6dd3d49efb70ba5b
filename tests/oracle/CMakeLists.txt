add_test(NAME oracle_tmva_reader COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tmva_reader.sh $<TARGET_FILE:lockstep>)
set_tests_properties(oracle_tmva_reader PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 LABELS unsanitized)
