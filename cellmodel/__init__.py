"""Who runs the work and when: a timed model of the Cell processor."""
