starling_test(coulomb SOURCES accuracy_test.cpp from_c.c solver_test.cpp USES starling_coulomb)

# Apart, because it replaces operator new.
starling_test(coulomb_allocation SOURCES allocation_test.cpp USES starling_coulomb)
