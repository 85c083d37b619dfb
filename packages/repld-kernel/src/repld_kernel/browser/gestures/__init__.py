"""Acting on a page as a person would. Each gesture waits for its element, sends its input once, and checks it."""
