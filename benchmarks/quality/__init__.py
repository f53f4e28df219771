"""How good the blend's lists and discovery's answers are, on held-out data."""
