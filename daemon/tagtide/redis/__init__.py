"""Connections: addresses, topologies, the private server, and the Lua scripts."""
