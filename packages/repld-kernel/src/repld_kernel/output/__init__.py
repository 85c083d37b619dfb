"""Everything that is printed, on its way to the file of the task that printed it."""
