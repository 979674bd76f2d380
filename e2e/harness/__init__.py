"""What the tests of every agent share."""
