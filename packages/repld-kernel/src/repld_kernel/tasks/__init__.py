"""What a task is, and the register that opens and finishes each one."""
