/* starling/coulomb.hpp, for C. A call returns 0, or 2 for bad input, or 1 for any other failure. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct starling_coulomb starling_coulomb;

/* `box` is the side of a periodic cube, or 0 for open space. */
int starling_coulomb_create(double tolerance, double box, int threads, starling_coulomb** solver);
int starling_coulomb_create_octree(int order, int depth, int separation, double box, int threads,
                                   starling_coulomb** solver);

/* Positions, field and force have x, y and z side by side. Any of the four results may be null. */
int starling_coulomb_solve(starling_coulomb* solver, size_t count, const double* positions,
                           const double* charges, double* potential, double* field, double* force,
                           double* energy);

void starling_coulomb_destroy(starling_coulomb* solver);

/* Why this thread's last failed call failed. */
const char* starling_coulomb_error(void);

#ifdef __cplusplus
}
#endif
