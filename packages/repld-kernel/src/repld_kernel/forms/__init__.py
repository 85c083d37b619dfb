"""Turns a value into its forms: a short text or a picture for an agent, and richer ones for a page or a notebook."""
