"""What an attached tab has done: its requests and its console. The worker writes, and any thread may read."""
