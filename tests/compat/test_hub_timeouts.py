import os
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer

from mock_hub import HubHandler


def test_a_download_works_with_timeouts_that_mean_for_ever(tmp_path):
    program = (
        "from mmcrmot.models.hub_cache import model_folder;"
        "print((model_folder('some/model', weights=False) / 'config.json').read_text())"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.commits, server.asked = {"a" * 40: {"config.json": b'{"n": 7}'}}, []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        environment = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_ETAG_TIMEOUT": str(10**9),
            "HF_HUB_DOWNLOAD_TIMEOUT": str(10**9),
        }
        output = subprocess.check_output([sys.executable, "-c", program], env=environment)
        server.shutdown()
    assert output.strip() == b'{"n": 7}'
