"""Sends the items of RSS and Atom feeds to a tagtide stream, each once."""
