"""A plain Faust app that prints each value, and fails on one. Its arguments: broker, topic."""

import sys

import faust

broker, topic = sys.argv[1:]
app = faust.App(
    topic,
    broker=f"kafka://{broker}",
    broker_commit_interval=0.2,
    topic_allow_declare=False,
    topic_disable_leader=True,
    web_enabled=False,
)


@app.agent(app.topic(topic, value_serializer="raw"))
async def echo(values):
    async for value in values:
        print(f"<{value.decode()}>", file=sys.__stdout__, flush=True)
        if value == b"fails":
            raise RuntimeError("not processed")


faust.Worker(app, loglevel="error", quiet=True, redirect_stdouts=False).execute_from_commandline()
