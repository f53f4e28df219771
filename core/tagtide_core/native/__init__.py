"""What compiled code is written with. Nothing here knows of bookmarks."""
