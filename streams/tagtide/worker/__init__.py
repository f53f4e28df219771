"""The worker on Kafka.

An event goes from `group` (the input topics) through `intake` to the `facts` log. Every worker's
`replica` applies all of that log, and its `publisher` sends out the lists of the shards it owns.
"""

from tagtide.worker.node import KafkaNode

__all__ = ["KafkaNode"]
