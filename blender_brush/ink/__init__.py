"""Painting: from a source's lines to the objects that hold its ink."""
