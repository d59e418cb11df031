import pytest
import torch

from meshcorr.core.device import device_name
from meshcorr.core.errors import MeshcorrError, MeshcorrWarning

BUILT_FOR = ["sm_75", "sm_80", "sm_90a", "sm_100"]


@pytest.fixture
def card(monkeypatch):
    def install(capability, built_for):
        answers = {"is_available": True, "get_device_capability": capability, "get_arch_list": built_for}
        for name, answer in (answers | {"get_device_name": "Old Card"}).items():
            monkeypatch.setattr(torch.cuda, name, lambda answer=answer: answer)

    return install


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("capability", "built_for"),
    [((7, 5), BUILT_FOR), ((8, 9), BUILT_FOR), ((12, 0), [*BUILT_FOR, "compute_100"]), ((11, 0), ["gfx1100"])],
)
def test_a_card_that_torch_has_code_for_is_used(card, capability, built_for):
    card(capability, built_for)
    assert device_name("auto") == device_name("cuda") == "cuda"


@pytest.mark.parametrize("capability", [(6, 1), (7, 0), (9, 1), (12, 0)])
def test_any_other_card_is_passed_over_aloud(card, capability):
    card(capability, BUILT_FOR)
    with pytest.warns(MeshcorrWarning, match="no code for the Old Card, so the CPU is used"):
        assert device_name("auto") == "cpu"
    with pytest.raises(MeshcorrError, match="no code for the Old Card"):
        device_name("cuda")
