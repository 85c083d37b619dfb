"""Registers the bridge, and the hook that wakes an idle agent, in a host's settings."""
