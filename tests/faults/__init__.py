"""Kills, failing system calls, full disks and odd mounts. Run by scripts/test-faults.sh."""
