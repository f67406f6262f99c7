"""Tetrahedral meshes: readers, the VF-Ray renderer, and resampling onto a grid."""
