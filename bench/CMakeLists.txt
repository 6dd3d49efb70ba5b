add_executable(bench_api api.c)
target_link_libraries(bench_api PRIVATE lockstep_library)
