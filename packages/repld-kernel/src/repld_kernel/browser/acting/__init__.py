"""Reading a page's elements, and acting on them as a person would."""
