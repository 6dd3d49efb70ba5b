foreach(name hosts slurm)
  add_executable(cluster_${name} test_${name}.c)
  target_link_libraries(cluster_${name} PRIVATE lks_test_support)
endforeach()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME cluster_hosts COMMAND ${here}/hosts.sh 3 $<TARGET_FILE:cluster_hosts>)
add_test(NAME cluster_slurm COMMAND ${here}/hosts.sh 0 ${here}/slurm.sh $<TARGET_FILE:cluster_slurm>)
set_tests_properties(cluster_hosts cluster_slurm PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
# It sleeps through most of a minute, so it starts first.
set_tests_properties(cluster_slurm PROPERTIES LABELS unsanitized COST 1000)
