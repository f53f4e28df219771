"""What Tagtide is measured against."""
