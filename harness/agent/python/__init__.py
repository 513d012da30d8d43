"""The parts of harness that run inside the user's Python. start.py loads them as `_harness`."""
