"""A wide race on generated data. README.md in the folder above gives the method."""
