"""`python -m tests.faults.torchrun` is torchrun, but for its stores, which would listen on every interface."""

import socket
import sys

import torch.distributed
from torch.distributed import TCPStore, run
from torch.distributed.elastic.rendezvous import c10d_rendezvous_backend
from torch.distributed.elastic.utils import distributed as ports


def _on_loopback(host_name, port, world_size=None, is_master=False, **options):
    if is_master:
        listener = socket.create_server(("127.0.0.1", port))
        port, options["master_listen_fd"] = listener.getsockname()[1], listener.detach()
    return TCPStore("127.0.0.1", port, world_size, is_master, **options)


for module in (torch.distributed, c10d_rendezvous_backend, sys.modules["torch.distributed.rendezvous"]):
    module.TCPStore = _on_loopback
ports.get_socket_with_port = lambda: socket.create_server(("127.0.0.1", 0))

if __name__ == "__main__":
    run.main()
