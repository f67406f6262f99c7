"""SDRAM commands, numbered as the data sheet's truth table has them on RAS#, CAS# and WE#."""

LOAD_MODE, REFRESH, PRECHARGE, ACTIVATE, WRITE, READ, BURST_TERMINATE, NOP = range(8)
NAMES = ("LOAD MODE", "REFRESH", "PRECHARGE", "ACTIVATE", "WRITE", "READ", "BURST TERMINATE", "NOP")
