"""The console and the HTTP API. They parse requests and render answers; operations do the rest."""
