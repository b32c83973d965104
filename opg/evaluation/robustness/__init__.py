"""How charts hold up under braces, closed jaws, annotations and small changes to a file."""
