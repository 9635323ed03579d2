find_package(benchmark REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(TBB REQUIRED)

add_executable(bench_kernels gravity.cpp mesh.cpp peak.cpp sph.cpp)
starling_keep_simd_apart(peak.cpp)
target_include_directories(bench_kernels PRIVATE .)
target_link_libraries(bench_kernels PRIVATE starling_gravity starling_mesh starling_hydro benchmark::benchmark_main)

add_executable(bench_scheduler scheduler.cpp)
target_link_libraries(bench_scheduler PRIVATE starling_tasks OpenMP::OpenMP_CXX TBB::tbb benchmark::benchmark_main)
