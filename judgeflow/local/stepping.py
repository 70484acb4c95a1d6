"""An optimizer step that clips the gradient and guards against non-finite ones."""

import torch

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

    def step(self) -> None:
        """Skip a non-finite step; but skipping them all would leave the model as it started."""
        norm = torch.nn.utils.get_total_norm(
            [p.grad for p in self.parameters if p.grad is not None]
        )
        if norm.isfinite():
            self.skipped = 0
            torch.nn.utils.clip_grads_with_norm_(self.parameters, 1.0, norm)
            self.optimizer.step()
            self.schedule.step()
        else:
            self.skipped += 1
            if self.skipped >= self.limit:
                raise TrainingFailed(
                    f"its gradient was non-finite (NaN or infinite) for {self.skipped} steps in a"
                    " row; try a lower learning rate or another base model"
                )
        self.optimizer.zero_grad(set_to_none=False)
