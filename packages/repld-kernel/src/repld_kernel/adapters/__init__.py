"""Process-wide hooks that fit the standard library and common packages to a shared kernel."""
