"""Views crossed with configurations."""
