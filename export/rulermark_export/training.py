"""The one training loop: seeded, logged, and resumable after a kill."""

import json
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from rulermark.files import write_atomically

from .recipes import RECIPES, Recipe
from .render.chance import Chance
from .render.scene import Assets

_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.5
_SAVE_EVERY_STEPS = 100


class _Batches(Dataset[list[Tensor]]):
    """Batch i depends on the seed and on i alone, so a resumed run sees the same scenes."""

    def __init__(self, recipe: Recipe, assets: Assets, seed: int) -> None:
        self._recipe, self._assets, self._seed = recipe, assets, seed

    def __getitem__(self, step: int) -> list[Tensor]:
        rng = Chance(f"{self._seed}/{step}")
        samples = self._recipe.batch(rng, self._assets, self._recipe.batch_size)
        return [torch.from_numpy(np.stack(part)) for part in zip(*samples, strict=True)]


def checkpoint_path(run: Path, arch: str) -> Path:
    return run / f"{arch}.pt"


def fit(
    arch: str,
    run: Path,
    assets: Assets,
    steps: int | None = None,
    seed: int = 0,
    pretrained: bool = True,
    workers: int = 0,
) -> None:
    """Train `arch` up to `steps`, going on from the checkpoint in `run` if there is one."""
    recipe, path = RECIPES[arch], checkpoint_path(run, arch)
    steps = steps or recipe.steps
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(seed)
    network = recipe.build(pretrained and not path.exists())
    network = network.to(device, memory_format=torch.channels_last)
    decay = get_ema_multi_avg_fn(0.97)  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=decay, use_buffers=True)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    done = 0
    if path.exists():
        state = torch.load(path, map_location=device)
        network.load_state_dict(state["network"])
        average.module.load_state_dict(state["average"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["step"]
        average.n_averaged += done > 0
    run.mkdir(parents=True, exist_ok=True)
    batches = DataLoader(
        _Batches(recipe, assets, seed), None, sampler=range(done, steps), num_workers=workers
    )
    history, started_s = defaultdict(list), time.monotonic()
    for step, (inputs, *targets) in enumerate(batches, done + 1):
        share = min(step / _WARM_UP_STEPS, 1, (steps - step + 1) / (steps * _DECAY_SHARE))
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * share
        inputs = inputs.to(device, memory_format=torch.channels_last)
        terms = network.loss(inputs, *(target.to(device) for target in targets))
        optimiser.zero_grad()
        torch.autograd.backward(list(terms.values()))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0, error_if_nonfinite=True)
        optimiser.step()
        if step % 5 == 0 or step == steps:
            average.update_parameters(network)
        for name, term in terms.items():
            history[name].append(term.item())
        if step % _SAVE_EVERY_STEPS == 0 or step == steps:
            state = {
                "network": network.state_dict(),
                "average": average.module.state_dict(),
                "optimiser": optimiser.state_dict(),
                "step": step,
                "seed": seed,
            }
            with write_atomically(path) as file:
                torch.save(state, file)
            means = {name: round(float(np.mean(values)), 4) for name, values in history.items()}
            line = json.dumps({"step": step, "s": round(time.monotonic() - started_s), **means})
            with path.with_suffix(".jsonl").open("a") as log:
                print(line, file=log)
            print(line, file=sys.stderr)
            history.clear()
