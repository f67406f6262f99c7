"""The grid ray caster on the Cell: which SPE fetches which samples, and when."""
