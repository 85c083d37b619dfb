"""What a module's source says, with nothing run: its statements, what they use, and how two versions differ."""
