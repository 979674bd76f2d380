"""The builds for other systems, their packages, and the system's timer."""
