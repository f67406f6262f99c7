"""Runs the generated Verilog against pin-level SDRAMs, and checks every pin and voxel."""
