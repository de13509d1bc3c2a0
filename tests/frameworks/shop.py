"""A server for all four chat APIs, whose model looks an order up, cancels it, and says so."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from toolsoak.transcript import Call, Reply
from toolsoak.wire.apis import api_at

ANSWER = "Order A-1042 has been cancelled."
FINAL = {"final_result": {"order_id": "A-1042", "cancelled": True}, "final_answer": {"answer": ANSWER}}


def shop_model(request):
    results = " ".join(message.text for message in request.messages if message.role != "assistant")
    if '"cancelled"}' not in results:
        name = "cancel_order" if '"pending"' in results else "get_order"
        return Reply(calls=[Call(name=name, arguments={"order_id": "A-1042"})], end="stop")
    calls = [Call(name=tool.name, arguments=FINAL[tool.name]) for tool in request.tools if tool.name in FINAL]
    return Reply(text="" if calls else ANSWER, calls=calls, end="stop")


@contextmanager
def shop_server(compress=("gzip", gzip.compress)):
    """Gives its URL, and the list of the requests' bodies."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            api = api_at(self.path.partition("?")[0])
            bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            request = api.read_request(bodies[-1])
            reply, writer, stream = shop_model(request), api.writer(request.model), request.options.get("stream")
            if stream:
                body = b"".join(map(writer.write, reply.text)) + writer.end(reply)
            else:
                body = json.dumps(writer.whole(reply)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if stream else "application/json")
            if compress[0] in self.headers.get("Accept-Encoding", ""):
                body = compress[1](body)
                self.send_header("Content-Encoding", compress[0])
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", bodies
        finally:
            server.shutdown()
