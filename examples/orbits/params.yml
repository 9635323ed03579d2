# Test particles in a Hernquist halo for a thousand million years. The first keeps to a circle, and the others
# draw ever narrower rosettes.
#
#   examples/run orbits

InternalUnitSystem:
  UnitMass_in_cgs: 1.98841e43  # 10^10 solar masses
  UnitLength_in_cgs: 3.08567758e21  # kpc
  UnitVelocity_in_cgs: 1e5  # km/s, which makes the unit of time 0.98 Gyr
  UnitCurrent_in_cgs: 1
  UnitTemp_in_cgs: 1

InitialConditions:
  file_name: ics.hdf5
  periodic: 0

TimeIntegration:
  time_begin: 0
  time_end: 1
  dt_min: 1.0e-9
  dt_max: 0.01

Snapshots:
  basename: orbits
  delta_time: 0.02

Statistics:
  delta_time: 0.02

Restarts:
  enable: 0

HernquistPotential:
  mass: 100
  scalelength: 20
  epsilon: 0.01
  timestep_mult: 0.005  # Of the circular period.
