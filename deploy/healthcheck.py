"""Exits with 0 if /healthz is content. Its answer is printed, so `docker inspect` shows what is wrong."""

import sys
from http.client import HTTPConnection, HTTPException

port = int(sys.argv[1]) if sys.argv[1:] else 8000
connection = HTTPConnection("127.0.0.1", port, timeout=8)  # unlike urllib, this ignores HTTP_PROXY
try:
    connection.request("GET", "/healthz")
    response = connection.getresponse()
    print(response.read().decode())
except (OSError, HTTPException) as error:
    sys.exit(f"Footnote does not answer on port {port}: {error}")
sys.exit(0 if response.status == 200 else 1)
