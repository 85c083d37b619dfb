"""Finding Chrome, and speaking its DevTools protocol. Nothing here knows of the kernel."""
