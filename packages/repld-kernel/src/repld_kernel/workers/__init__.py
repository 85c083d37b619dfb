"""Child processes: their output and their cancel belong to a task, and they can run what cells define."""
