"""The routes under /v1. Each docstring is that of its OpenAPI operation."""
