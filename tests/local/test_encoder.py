import numpy as np
import torch

from judgeflow.local import hub
from judgeflow.local.encoder import CLASSIFIER, PAD_TO, Encoder


def test_a_classifier_skips_the_tokens_that_its_head_does_not_read_and_answers_the_same(bertweet):
    torch.manual_seed(0)
    quick = Encoder(bertweet, CLASSIFIER, dtype=torch.float32)
    whole = hub.load(CLASSIFIER, bertweet, dtype=torch.float32).eval()
    whole.load_state_dict(quick.model.state_dict())
    rows = quick.tokenize(["the vaccine was made in a year so it cannot be safe", "no"])
    batch = quick.pad(rows)
    with torch.no_grad():
        assert quick.model.base_model(**batch).last_hidden_state.shape[1] == PAD_TO
        expected = whole(**batch).logits.softmax(-1)
    np.testing.assert_allclose(quick.class_probabilities(rows), expected, atol=1e-6)
