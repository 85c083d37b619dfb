"""The `repld` command: arguments, prompts and exit codes live here and nowhere else."""
