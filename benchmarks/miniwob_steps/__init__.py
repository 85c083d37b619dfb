"""A script for each task. Importing a module registers its scripts."""

from miniwob_steps import apps, clicking, dragging, forms
from miniwob_steps.player import TASKS, play

__all__ = ["TASKS", "apps", "clicking", "dragging", "forms", "play"]
