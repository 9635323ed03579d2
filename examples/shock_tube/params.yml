# Sod's shock tube: a shock, a contact and a rarefaction spread from x = 1, and their mirror images from x = 0.
# The initial conditions set the number of dimensions. In 2D the stretched lattice needs a wider kernel, such as
# wendland-C4 with a resolution_eta of 1.8.
#
#   examples/run shock_tube

InternalUnitSystem:
  UnitMass_in_cgs: 1
  UnitLength_in_cgs: 1
  UnitVelocity_in_cgs: 1
  UnitCurrent_in_cgs: 1
  UnitTemp_in_cgs: 1

InitialConditions:
  file_name: ics.hdf5
  periodic: 1

TimeIntegration:
  time_begin: 0
  time_end: 0.2
  dt_min: 1.0e-9
  dt_max: 0.01

Snapshots:
  basename: tube
  delta_time: 0.2

Statistics:
  delta_time: 0.02

Restarts:
  enable: 0

SPH:
  resolution_eta: 1.2348
  CFL_condition: 0.1
