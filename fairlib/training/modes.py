"""Train and decide in the same way, whatever modes the caller has put torch in."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def plain_torch() -> Iterator[None]:
    """Gradients on and mixed precision off. Both hold for this thread alone, and are put back.

    The default type is shared by all threads, so it is left alone, and every tensor is made with a type of its own.
    """
    with torch.inference_mode(False), torch.enable_grad(), torch.autocast("cpu", enabled=False):
        yield
