"""Experiments on the memory: benches, the cycle model, reports and the command line."""
