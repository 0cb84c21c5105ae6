"""The models of examples/spring as a gRPC server, which batches on its callers' threads."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import model

models = model.Models()


def generate(request, _):
    limit, prompt = request.decode().split(" ", 1)
    return (token["text"].encode() for token in models.generate(prompt, int(limit)))


def embed(request, _):
    yield models.embed(request.decode()).tobytes()


handlers = {each.__name__: grpc.unary_stream_rpc_method_handler(each) for each in (generate, embed)}
server = grpc.server(
    ThreadPoolExecutor(64), [grpc.method_handlers_generic_handler("models", handlers)]
)
port = server.add_insecure_port("127.0.0.1:0")
server.start()
print(f"listening on 127.0.0.1:{port}", flush=True)
sys.stdin.read()
