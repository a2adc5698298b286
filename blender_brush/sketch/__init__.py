"""Sketch completion in Blender: record, see ghosts, accept them, and teach new subjects."""
