"""The bundled model's pipeline, for any detector that has a numbering head."""
