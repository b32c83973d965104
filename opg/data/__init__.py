"""Labelled studies: their layout on disk, checks, augmentation, and importing."""
