"""A synthetic community on the embedded service, for a first look at Tagtide."""
