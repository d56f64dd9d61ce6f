"""A real Jupyter kernel, driven as a notebook's front end drives it."""

import time

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager


class Kernel:
    def __init__(self, python, folder):
        self.manager = KernelManager()
        self.manager._kernel_spec = KernelSpec(
            argv=[python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        )
        self.manager.start_kernel(cwd=folder)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def run(self, code, interrupt_when=None, cell_id=None, may_fail=False):
        """What the cell displayed, by type."""
        sent = self.client.session.msg(
            "execute_request",
            {"code": code, "silent": False, "stop_on_error": False},
            metadata={"cellId": cell_id},
        )
        self.client.shell_channel.send(sent)
        request, shown = sent["header"]["msg_id"], []
        while interrupt_when and not interrupt_when():
            time.sleep(0.05)
        if interrupt_when:
            self.manager.interrupt_kernel()
        while True:
            message = self.client.get_iopub_msg(120)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            assert may_fail or message["msg_type"] != "error", content["evalue"]
            if content.get("execution_state") == "idle":
                return shown
            shown += (
                [content.get("data") or {"stream": content["text"]}]
                if {"data", "text"} & set(content)
                else []
            )

    def said(self, code, **options):
        """All that the cell displayed, as text."""
        return "\n".join(each.get("text/plain") or each["stream"] for each in self.run(code, **options))
