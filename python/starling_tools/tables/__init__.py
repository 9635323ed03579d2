"""Cooling rates and stellar yields in the formats of EAGLE."""
