"""The files that hold saved state. Nothing here unpickles, so any client can list and remove them."""
