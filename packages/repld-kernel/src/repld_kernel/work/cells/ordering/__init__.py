"""Decides when a cell has to wait for another, because going ahead could change a result."""
