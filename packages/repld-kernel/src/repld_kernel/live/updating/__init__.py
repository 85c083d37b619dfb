"""Brings edited modules, and those that depend on them, up to date as one transaction."""
