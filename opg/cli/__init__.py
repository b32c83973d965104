"""The `opg` command: one thin module a subcommand."""
