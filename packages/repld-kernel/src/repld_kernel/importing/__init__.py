"""How the kernel takes part in imports: its own libraries, late imports, patches and loaders."""
