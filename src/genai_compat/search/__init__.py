"""The searches behind `bisect` and `blame`. They ask a function for verdicts, and do no I/O."""
