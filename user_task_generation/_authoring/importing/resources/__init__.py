"""`import --with-data`: an OpenAPI file's collections as tables, behaviors and goals."""
