# Evrard's (1988) collapse: a cold gas sphere falls in on itself, bounces, and by t = 0.8 has sent a shock outwards.
# Its mass, its radius and G are all 1.
#
#   examples/run collapse

InternalUnitSystem:
  UnitMass_in_cgs: 1
  UnitLength_in_cgs: 1
  UnitVelocity_in_cgs: 1
  UnitCurrent_in_cgs: 1
  UnitTemp_in_cgs: 1

PhysicalConstants:
  G: 1

InitialConditions:
  file_name: ics.hdf5
  periodic: 0

TimeIntegration:
  time_begin: 0
  time_end: 0.8
  dt_min: 1.0e-9
  dt_max: 0.02

Snapshots:
  basename: collapse
  time_first: 0.2
  delta_time: 0.2

Statistics:
  time_first: 0.05
  delta_time: 0.05

Restarts:
  enable: 0

SPH:
  resolution_eta: 1.2348  # About 48 neighbours.
  CFL_condition: 0.2

Gravity:
  eta: 0.025
  MAC: adaptive
  epsilon_fmm: 0.001
  theta_cr: 0.7
  max_physical_baryon_softening: 0.003
