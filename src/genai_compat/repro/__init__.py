"""Standalone scripts that make the library calls of a failing test.

In the cell, `recording` watches the test, `comparisons` finds what it compared, and `script`
writes drafts with `unfolding`, `tidying` and `layout`. On the host, `failures` chooses the test,
and the command runs each draft until one fails as the test did.
"""
