"""The papers' chains: what they cost, and whether their claims hold."""
