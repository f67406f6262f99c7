"""VOXMEM in synthesisable Amaranth."""
