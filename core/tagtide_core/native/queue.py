"""A first-in, first-out queue of 64-bit integers."""

import numpy as np

from tagtide_core.native.arrays import move
from tagtide_core.native.bundle import Bundle, Longs
from tagtide_core.native.compile import inline_step, step


class Queue(Bundle):
    data: Longs
    head: int
    size: int


@step
def enqueue(queue: Queue, value: int) -> None:
    if queue.head + queue.size == len(queue.data):
        data = np.empty(2 * queue.size + 64, np.int64)
        move(data, 0, queue.data, queue.head, queue.size)
        queue.data, queue.head = data, 0
    queue.data[queue.head + queue.size] = value
    queue.size += 1


@inline_step
def dequeue(queue: Queue) -> int:
    queue.head += 1
    queue.size -= 1
    return int(queue.data[queue.head - 1])
