"""Starling's simulations, its Coulomb solver and its cross-section lookup."""

from .cross_sections import CrossSections
from .electrostatics import Coulomb, CoulombResult, coulomb
from .errors import InputError, RunError
from .simulation import Simulation
from .source_terms import Limited

__all__ = ["Coulomb", "CoulombResult", "CrossSections", "InputError", "Limited", "RunError", "Simulation", "coulomb"]
