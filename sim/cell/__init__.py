"""Experiments on the Cell model."""
