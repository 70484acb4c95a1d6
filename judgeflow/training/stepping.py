"""An optimizer step that clips the gradient and guards against non-finite ones."""

from typing import Any

import torch

from judgeflow.local import hub

GIVE_UP_AFTER = 5


class TrainingFailed(Exception):
    """A model cannot be trained. The message gives the cause."""


class Stepper:
    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        schedule: torch.optim.lr_scheduler.LRScheduler,
        total_steps: int,
    ) -> None:
        self.optimizer, self.schedule = optimizer, schedule
        self.parameters = [p for group in optimizer.param_groups for p in group["params"]]
        self.limit = min(GIVE_UP_AFTER, total_steps)
        self.skipped = 0
        # Unscaled, small gradients vanish in fp16.
        self.scaler = torch.GradScaler(hub.device().type, enabled=hub.precision() == torch.float16)

    def backward(self, loss: torch.Tensor) -> None:
        self.scaler.scale(loss).backward()

    def step(self) -> None:
        """Skip a non-finite step; but skipping them all would leave the model as it started."""
        self.scaler.unscale_(self.optimizer)
        norm = torch.nn.utils.get_total_norm(
            [p.grad for p in self.parameters if p.grad is not None]
        )
        if norm.isfinite():
            self.skipped = 0
            torch.nn.utils.clip_grads_with_norm_(self.parameters, 1.0, norm)
            self.optimizer.step()
            self.schedule.step()
        elif self.scaler.get_scale() <= 1:  # until then, the scaler is still finding its range
            self.skipped += 1
            if self.skipped >= self.limit:
                raise TrainingFailed(
                    f"its gradient was non-finite (NaN or infinite) for {self.skipped} steps in a"
                    " row; try a lower learning rate or another base model"
                )
        self.scaler.update()
        self.optimizer.zero_grad(set_to_none=False)

    def state(self) -> dict[str, Any]:
        """All that the next step depends on."""
        return {
            "parameters": [parameter.detach() for parameter in self.parameters],
            "optimizer": self.optimizer.state_dict(),
            "schedule": self.schedule.state_dict(),
            "scaler": self.scaler.state_dict(),
            "rng": torch.get_rng_state(),
        }

    @torch.no_grad()
    def restore(self, state: dict[str, Any]) -> None:
        for parameter, saved in zip(self.parameters, state["parameters"], strict=True):
            parameter.copy_(saved)
        self.optimizer.load_state_dict(state["optimizer"])
        self.schedule.load_state_dict(state["schedule"])
        self.scaler.load_state_dict(state["scaler"])
        torch.set_rng_state(state["rng"])
