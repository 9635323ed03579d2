"""What the cases are built from: lattices, kernels, units and files."""
