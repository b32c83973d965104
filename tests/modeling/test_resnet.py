import http.server
import threading

import numpy as np
import pytest

from opg.errors import OpgError
from opg.modeling import resnet


@pytest.mark.parametrize("depth", [18, 50])
def test_every_convolution_and_norm_has_a_name_in_timms_layout(depth):
    network = resnet.build_resnet(depth, (64, 64, 1))
    pairs = list(resnet._layer_pairs(network))
    assert sum(len(conv.weights) + len(norm.weights) for conv, norm, _, _ in pairs) == len(
        network.weights
    )
    kernels = {name: conv.kernel.shape for conv, _, name, _ in pairs}
    last, shape = {
        18: ("layer4.1.conv2", (3, 3, 512, 512)),
        50: ("layer4.2.conv3", (1, 1, 512, 2048)),
    }[depth]
    assert np.array_equal(kernels[last], shape)


class RefusingProxy(http.server.BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(403)


def test_a_proxys_refusal_of_the_download_is_a_message(monkeypatch, tmp_path):
    import huggingface_hub.constants

    with http.server.HTTPServer(("127.0.0.1", 0), RefusingProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        for name in "https_proxy", "HTTPS_PROXY":
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        huggingface_hub.close_session()
        try:
            with pytest.raises(OpgError, match=r"timm/resnet18.*--noimagenet"):
                resnet.load_imagenet(None, 18)
        finally:
            huggingface_hub.close_session()
            proxy.shutdown()
