"""Tests the image and the compose example on a private Docker engine."""
