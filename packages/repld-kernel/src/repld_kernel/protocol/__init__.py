"""What clients and the kernel say to each other: one JSON object a line on a Unix socket."""
