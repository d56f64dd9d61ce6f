"""Will this assignment grade fairly? `auditing` finds out; `release` runs the `quick` part."""
