"""The cycle model: the counters of the RTL, exactly, without stepping clock by clock."""
