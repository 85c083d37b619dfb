"""What users ask of a kernel: cells, deferred jobs, tickers, gates and displays."""
