"""One reader for each kind of file. Each yields the records that it accepts."""
