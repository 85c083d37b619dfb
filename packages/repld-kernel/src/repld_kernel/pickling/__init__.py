"""Pickles what cells define, for saved state and for workers, neither of which can import it."""
