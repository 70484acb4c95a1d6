"""The adapter's schemes on its held-out subject: python scripts/measure_schemes.py"""

from build_adapter import HELD_OUT
from model_labels import DATA, enthymemes, read

from judgeflow.config import Config
from judgeflow.local.language_model import LanguageModel
from judgeflow.local.sampling import answer
from judgeflow.local.weights import BUNDLED, find_weights
from judgeflow.reconstruct.candidates import SURE_OF_SCHEME
from judgeflow.reconstruct.prompts import Prompts

weights = find_weights(str(BUNDLED))
model, prompts = LanguageModel.for_inference(weights), Prompts(Config(), weights.prompts)
right, shown = [], []
for row in enthymemes(read(DATA / "written_posts.csv")):
    if row["subject"] == HELD_OUT:
        (choice,) = answer(model, [(prompts.choose_scheme(row["tweet_text"]), 0)])
        right.append(choice.text == row["scheme"])
        if max(choice.probabilities.values()) >= SURE_OF_SCHEME:
            shown.append(right[-1])
print(f"Right for {sum(right)} of {len(right)}; shown for {len(shown)}, and right for {sum(shown)}")
