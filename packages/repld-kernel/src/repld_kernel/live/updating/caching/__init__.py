"""Empties the caches whose results came from code or values that have changed, and no others."""
