"""What the outline and the gestures share: a page's frames and elements, selectors, and receipts."""
