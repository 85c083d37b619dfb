"""How what comes from a page is displayed: without its secrets, and marked as the page's own words."""
