"""An address on loopback in front of a test's own server."""

import select
import socket
import socketserver
import threading


class Proxy(socketserver.ThreadingTCPServer):
    """New connections go to `port`. A request that `loses` picks is run, but never answered."""

    daemon_threads = True

    def __init__(self, port, loses=lambda request: False):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self._loses = port, loses
        self.url = f"redis://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def finish_request(self, client, _):
        with socket.create_connection(("127.0.0.1", self.port)) as upstream:
            doomed = False
            while True:
                sender = select.select([client, upstream], [], [])[0][0]
                data = sender.recv(1 << 16)
                if not data or (doomed and sender is upstream):
                    return
                doomed = doomed or (sender is client and self._loses(data))
                (upstream if sender is client else client).sendall(data)

    def handle_error(self, *_):
        """Clients hang up at will."""
