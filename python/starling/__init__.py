"""Starling's libraries, and the tools that prepare and draw its simulations."""
