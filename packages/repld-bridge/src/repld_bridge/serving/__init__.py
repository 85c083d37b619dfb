"""What a host and its hooks connect to."""
