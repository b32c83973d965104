"""The bundled model's pipeline."""
