"""One package an agent: its driver, its recorded homes and its tests."""
