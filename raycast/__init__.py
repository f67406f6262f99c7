"""What a ray sees: volumes, cameras, transfer functions, kernels and traces."""
