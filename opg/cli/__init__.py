"""The `opg` command: one thin module for each subcommand."""
