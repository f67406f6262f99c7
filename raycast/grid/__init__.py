"""Ray casting of regular grids."""
