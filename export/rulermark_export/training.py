"""The one training loop: seeded, logged, and resumable after a kill."""

import json
import math
import sys
import time
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from rulermark import InputError
from rulermark.files import write_atomically

from .recipes import Choice, Recipe, recipe_for
from .render.chance import Chance
from .render.scene import Assets
from .weights import CHECKPOINT_VERSION, checkpoint_path, load_checkpoint, started

_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.5
_AVERAGE_EVERY_STEPS = 5


@dataclass(frozen=True)
class Plan:
    """One run. Steps and rate are the recipe's unless they are given."""

    choice: Choice
    run: Path
    start: str = "imagenet"  # see `started`; a checkpoint in `run` comes before it
    steps: int | None = None
    learning_rate: float | None = None
    seed: int = 0
    device: str = "auto"
    workers: int = 0


class _Batches(Dataset[list[Tensor]]):
    """Batch i depends on the seed and on i alone, so a resumed run sees the same scenes."""

    def __init__(self, recipe: Recipe, assets: Assets, seed: object) -> None:
        self._batch, self._size = recipe.batch, recipe.batch_size
        self._assets, self._seed = assets, seed

    def __getitem__(self, step: int) -> list[Tensor]:
        samples = self._batch(Chance(f"{self._seed}/{step}"), self._assets, self._size)
        return [torch.from_numpy(np.stack(part)) for part in zip(*samples, strict=True)]


def _device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def _terms(network: Any, batch: list[Tensor], device: torch.device, seed: int) -> dict[str, Tensor]:
    torch.manual_seed(seed)  # Mask R-CNN draws its regions at random
    inputs = batch[0].to(device, memory_format=torch.channels_last)
    terms: dict[str, Tensor] = network.loss(inputs, *(target.to(device) for target in batch[1:]))
    return terms


@torch.no_grad()
def _validation_loss(network: Any, batches: _Batches, count: int, device: torch.device) -> float:
    terms = (_terms(network, batches[index], device, index) for index in range(count))
    return sum(term.item() for each in terms for term in each.values()) / count


def _rate_share(step: int, steps: int) -> float:
    warm_up_steps = min(_WARM_UP_STEPS, steps / 10)
    return min(step / warm_up_steps, 1, (steps - step + 1) / (steps * _DECAY_SHARE))


def fit(plan: Plan, assets: Assets, validation: Assets | None = None) -> None:
    """Train up to the plan's steps, going on from the checkpoint in its folder if there is one."""
    recipe, path = recipe_for(plan.choice), checkpoint_path(plan.run, plan.choice.arch)
    steps, device = plan.steps or recipe.steps, _device(plan.device)
    state: dict[str, Any] = load_checkpoint(path) if path.exists() else {"step": 0}
    if state["step"] and (Choice(**state["choice"]), state["seed"]) != (plan.choice, plan.seed):
        raise InputError(f"{path} was started with other options: repeat them, or use a new --run")
    torch.manual_seed(plan.seed)
    network = started(plan.choice, "random" if state["step"] else plan.start)
    network = network.to(device, memory_format=torch.channels_last)
    decay = get_ema_multi_avg_fn(min(0.97, max(0, 1 - 150 / steps)))  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=decay, use_buffers=True).eval()
    optimiser = recipe.optimiser(network)
    if done := state["step"]:
        network.load_state_dict(state["network"])
        average.module.load_state_dict(state["average"])
        optimiser.load_state_dict(state["optimiser"])
        average.n_averaged += done >= _AVERAGE_EVERY_STEPS
    plan.run.mkdir(parents=True, exist_ok=True)
    batches = DataLoader(
        _Batches(recipe, assets, plan.seed), None, None, range(done, steps), None, plan.workers
    )
    held_out = _Batches(recipe, validation or assets, "validation")
    history, started_s = defaultdict(list), time.monotonic()
    progress = tqdm(batches, plan.choice.arch, steps, initial=done, disable=None)
    for step, batch in enumerate(progress, done + 1):
        rate = (plan.learning_rate or recipe.learning_rate) * _rate_share(step, steps)
        optimiser.param_groups[0]["lr"] = rate
        terms = _terms(network, batch, device, step)
        optimiser.zero_grad()
        torch.autograd.backward(list(terms.values()))
        torch.nn.utils.clip_grad_norm_(network.parameters(), recipe.max_gradient, 2, True)
        optimiser.step()
        if step % _AVERAGE_EVERY_STEPS == 0 or step == steps:
            average.update_parameters(network)
        for name, term in terms.items():
            history[name].append(term.item())
        if step % recipe.save_every_steps and step < steps:
            continue
        means = {name: round(float(np.mean(values)), 4) for name, values in history.items()}
        history.clear()
        loss = 0.0
        if count := min(recipe.validation_batches, steps):
            loss = _validation_loss(average.module, held_out, count, device)
            means["validation"] = round(loss, 4)
        if loss <= state.get("least_loss", math.inf):
            chosen = {name: tensor.clone() for name, tensor in average.module.state_dict().items()}
            state |= {"chosen": chosen, "chosen_step": step, "least_loss": loss}
        state |= {
            "version": CHECKPOINT_VERSION,
            "choice": asdict(plan.choice),
            "network": network.state_dict(),
            "average": average.module.state_dict(),
            "optimiser": optimiser.state_dict(),
            "step": step,
            "seed": plan.seed,
        }
        with write_atomically(path) as file:
            torch.save(state, file)
        line = json.dumps({"step": step, "s": round(time.monotonic() - started_s), **means})
        with path.with_suffix(".jsonl").open("a") as log:
            print(line, file=log)
        tqdm.write(line, sys.stderr)
