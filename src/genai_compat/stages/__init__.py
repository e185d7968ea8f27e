"""Reference, export and runtime: each in a child process, the first two stored."""
