"""LiteRT and TensorFlow behind one protocol."""
