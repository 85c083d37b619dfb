"""What a kernel leaves on disk. Clients read it with or without a live kernel."""
