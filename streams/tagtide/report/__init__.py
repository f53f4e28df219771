"""Run an evaluation on files, and show it in the terminal or as one HTML page."""
