# The settling runs and the impact share this file. film.py adds what differs with -P.
InternalUnitSystem:  # 1e24 kg, 1,000 km and 1 s
  UnitMass_in_cgs: 1e27
  UnitLength_in_cgs: 1e8
  UnitVelocity_in_cgs: 1e8
  UnitCurrent_in_cgs: 1
  UnitTemp_in_cgs: 1

InitialConditions:
  file_name: ics.hdf5
  periodic: 0

TimeIntegration:
  time_begin: 0
  time_end: 28800
  dt_min: 1e-6
  dt_max: 1000

Snapshots:
  basename: snap
  delta_time: 600

Statistics:
  delta_time: 600

SPH:
  resolution_eta: 1.2348
  CFL_condition: 0.2
  h_max: 2

Gravity:
  eta: 0.025
  MAC: adaptive
  epsilon_fmm: 0.001
  theta_cr: 0.5
  max_physical_baryon_softening: 0.16

EoS:
  planetary_use_ANEOS_forsterite: 1
  planetary_use_ANEOS_Fe85Si15: 1
  planetary_ANEOS_forsterite_table_file: ../tables/ANEOS_forsterite_S19.txt
  planetary_ANEOS_Fe85Si15_table_file: ../tables/ANEOS_Fe85Si15_S20.txt
