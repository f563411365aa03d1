"""A workspace and what it keeps: config, data versions, sources and studies. All of Hydra and DVC is here."""
