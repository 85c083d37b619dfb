"""What is kept of a failure, and how the values in its frames are shown."""
