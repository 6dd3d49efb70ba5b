add_test(NAME oracle_tmva_reader COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tmva_reader.sh $<TARGET_FILE:lockstep>)
set_tests_properties(oracle_tmva_reader PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77 LABELS unsanitized)

# These take minutes, so only `ctest -C Peers` runs them.
foreach(pair "ort;onnx_runtime" "torch;onnx_torch")
  list(GET pair 1 name)
  add_test(NAME oracle_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/onnx_peer.sh $<TARGET_FILE:lockstep> ${pair}
    CONFIGURATIONS Peers)
  set_tests_properties(oracle_${name} PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE 77)
endforeach()
