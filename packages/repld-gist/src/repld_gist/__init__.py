"""Find, describe, link, fetch, scaffold and lint gists. Nothing here runs one."""
