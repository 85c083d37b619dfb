"""One rule a file."""

from repld_gist.lint.rules.deps import Deps
from repld_gist.lint.rules.firstline import FirstLine
from repld_gist.lint.rules.legacy import Legacy
from repld_gist.lint.rules.shadow import Shadow
from repld_gist.lint.rules.shape import Shape
from repld_gist.lint.rules.syntax import Syntax
from repld_gist.lint.rules.tool import Tool

RULES = (Syntax, FirstLine, Shape, Deps, Legacy, Tool, Shadow)
