"""Best-effort alternate frame rendering: loss formulas, an event simulation and a live farm."""
