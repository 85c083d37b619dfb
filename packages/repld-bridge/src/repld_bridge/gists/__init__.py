"""A project's gists as the agent meets them: in the instructions, as resources and as tools."""
