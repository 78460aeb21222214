"""Sessions in a browser. The flow runs here, on the server, and the browser is only its stage."""
