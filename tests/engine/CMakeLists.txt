starling_mpi_test(engine RANKS 3
  SOURCES balance_test.cpp bounds_test.cpp budget_test.cpp bundles_test.cpp halo_test.cpp migration_test.cpp
          reach_test.cpp work_test.cpp
  USES starling_step)
