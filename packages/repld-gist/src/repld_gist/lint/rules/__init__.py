"""One rule a file."""

from repld_gist.lint.rules import deps, firstline, legacy, shadow, shape, syntax, tool

RULES = (syntax.RULE, firstline.RULE, shape.RULE, deps.RULE, legacy.RULE, tool.RULE, shadow.RULE)
