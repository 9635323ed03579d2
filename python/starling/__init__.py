"""Starling's libraries. The simulation is the program `starling`."""

from .cross_sections import CrossSections

__all__ = ["CrossSections"]
