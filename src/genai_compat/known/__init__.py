"""Known issues: upstream faults with their causes, their ranges and their exact wrong answers."""
