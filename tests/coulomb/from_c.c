#include <starling/coulomb.h>

/* Two charges at a distance, through the C interface. Returns the status. */
int pair_from_c(double tolerance, double distance, double* force, double* energy) {
  const double positions[] = {0, 0, 0, 0, distance, 0}, charges[] = {2, -3};
  starling_coulomb* solver = NULL;
  int status = starling_coulomb_create(tolerance, 0, 2, &solver);
  if (status == 0) status = starling_coulomb_solve(solver, 2, positions, charges, NULL, NULL, force, energy);
  starling_coulomb_destroy(solver);
  return status;
}
