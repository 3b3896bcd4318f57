"""The work of each `rulermark` command. `cli` parses the call, and imports only the one."""
