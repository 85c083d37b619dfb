"""The control thread and what it serves: the lock, the socket and events."""
