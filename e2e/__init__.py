"""Tests of the built binary against real agents and a real Docker engine. See README.md."""
