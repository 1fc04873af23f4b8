"""JSON, manifests and atomic writes."""
