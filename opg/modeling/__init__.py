"""The two networks. Importing a module of this package imports TensorFlow."""
