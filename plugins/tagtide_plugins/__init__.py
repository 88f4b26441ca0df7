"""The built-in stages and chains. They use only what `tagtide.plugin` offers anyone."""
