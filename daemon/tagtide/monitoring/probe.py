"""`python -m tagtide.monitoring.probe`: a container's health check, wherever `metrics` points."""

import sys
from http.client import HTTPConnection

from tagtide.monitoring.endpoint import address_of
from tagtide.runtime.settings import load_settings

if __name__ == "__main__" and (setting := str(load_settings().metrics)) != "off":
    connection = HTTPConnection(*address_of(setting), timeout=10)
    try:
        connection.request("GET", "/health")
        response = connection.getresponse()
    except OSError as error:
        sys.exit(f"the daemon does not answer: {error}")
    print(response.read().decode(), end="")
    sys.exit(response.status != 200)
