"""Textured polygons drawn as spans, after Cerium: scene graph, textures in tiles, and the renderer."""
