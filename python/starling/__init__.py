"""Starling's libraries. The simulation is the program `starling`."""

from .cross_sections import CrossSections
from .electrostatics import Coulomb, CoulombResult, coulomb

__all__ = ["Coulomb", "CoulombResult", "CrossSections", "coulomb"]
