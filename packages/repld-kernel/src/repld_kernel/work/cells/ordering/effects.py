"""What a piece of source does to names and files, as far as reading it can tell."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Effects:
    reads: set[str] = field(default_factory=set)
    inputs: set[str] = field(default_factory=set)
    """Those that it reads before it has assigned them."""
    assigns: set[str] = field(default_factory=set)
    imports: dict[str, str] = field(default_factory=dict)
    """For each name that an import binds, the dotted name of what it binds."""
    modifies: set[str] = field(default_factory=set)
    """It changes an item, or a collection inside."""
    calls_mutator_on: set[str] = field(default_factory=set)
    """As in `x.add(1)`, which modifies `x` only if that is a collection."""
    sets_attribute_of: set[str] = field(default_factory=set)
    passes: set[str] = field(default_factory=set)
    """It hands these to a call, or calls their methods."""
    arguments: set[str] = field(default_factory=set)
    """Those that it hands to a call."""
    offloads: set[str] = field(default_factory=set)
    """Those that it hands to another thread, as in `to_thread(model.fit, rows)`."""
    origins: set[str] = field(default_factory=set)
    """The dotted names of the modules, functions and classes that it may reach. Only values can tell these."""
    files: set[str] = field(default_factory=set)
    """The names of files that it mentions."""
    writes_files: bool = False
    attributes: set[tuple[str, str]] = field(default_factory=set)
    """Each `name.attribute` that it reads."""
    argument_modifiers: set[str] = field(default_factory=set)
    """The functions, among those that it may call, that modify an argument. A method has a leading dot."""
    attribute_names: set[str] = field(default_factory=set)
    definitions: dict[str, list[Effects]] = field(default_factory=dict)
    """What its functions and classes would do, if they were called."""

    def may_modify_arguments(self) -> bool:
        """A class has many methods, and only those that are named, or that Python calls, count."""
        called = {f".{name}" for name in (*self.attribute_names, "__call__", "__setitem__", "__iadd__")}
        return any(name in called or name[0] != "." for name in self.argument_modifiers)

    def add(self, later: Effects) -> None:
        self.inputs |= later.inputs - self.assigns - self.imports.keys()
        self.reads |= later.reads
        self.assigns |= later.assigns
        self.imports |= later.imports
        self.modifies |= later.modifies
        self.calls_mutator_on |= later.calls_mutator_on
        self.sets_attribute_of |= later.sets_attribute_of
        self.passes |= later.passes
        self.arguments |= later.arguments
        self.offloads |= later.offloads
        self.origins |= later.origins
        self.files |= later.files
        self.writes_files |= later.writes_files
        self.attributes |= later.attributes
        self.argument_modifiers |= later.argument_modifiers
        self.attribute_names |= later.attribute_names
        for name, bodies in later.definitions.items():
            self.definitions[name] = [*self.definitions.get(name, ()), *bodies]
