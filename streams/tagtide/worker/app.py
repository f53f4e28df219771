"""The Faust app: one agent on the input topics, and a service for each other duty."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import faust
from faust.app import base
from faust.tables import TableManager
from mode import Service, ServiceT

from tagtide.settings import KafkaSettings
from tagtide.worker.group import Group
from tagtide.worker.intake import Intake
from tagtide.worker.ownership import Ownership
from tagtide.worker.transport import FAUST_LOG, BatchConsumer

COMMIT_SECONDS = 0.1  # also how soon `tagtide lag` and `--wait` see progress

Duty = Callable[[], Awaitable[object]]


@contextmanager
def no_stray_cancellation() -> Iterator[None]:
    """A cancellation that leaks from a library would end a task quietly, and the rest run on."""
    try:
        yield
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError("a part of the worker was cancelled, and not by the worker") from error


class _Fetches(faust.Schema):  # type: ignore[type-arg]
    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class _NoTables(TableManager):
    logger = FAUST_LOG

    async def on_start(self) -> None:
        """As Faust's, without the second that it waits for tables to be defined."""
        await self._update_channels()
        await self.recovery.start()


class _DutyService(Service):
    logger = FAUST_LOG

    def __init__(self, app: "WorkerApp", duty: Duty) -> None:
        super().__init__(loop=app.loop)
        self._app, self._duty = app, duty

    async def on_start(self) -> None:
        self.add_future(self._app.guard(self._duty()))


class WorkerApp(faust.App):
    logger = FAUST_LOG

    class BootStrategy(base.BootStrategy):
        enable_kafka_producer = False  # it logs a refused send and carries on
        enable_sensors = False

    def __init__(self, kafka: KafkaSettings) -> None:
        super().__init__(
            kafka.group,
            loop=asyncio.get_running_loop(),
            broker_commit_interval=COMMIT_SECONDS,
            TableManager=_NoTables,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self._names = kafka.names
        self._duties: list[Duty] = []
        self._failure: asyncio.Future[BaseException] = self.loop.create_future()

    def wire(self, group: Group, intake: Intake, ownership: Ownership, ready: Duty) -> None:
        """It joins the group once `ready` returns, so a rebuilding worker holds nothing up."""
        transport: Any = self.transport
        transport.Consumer = BatchConsumer
        consumer: Any = self.consumer
        consumer.group, consumer.guard, consumer.before_joining = group, self.guard, ready
        topics = self.topic(
            *{*self._names.inputs, self._names.shards}, schema=_Fetches(), acks=False
        )

        async def ingest(fetches: Any) -> None:
            async for fetch in fetches:
                await self.guard(intake.admit(fetch))

        async def on_revoked(*_: Any, **__: Any) -> None:
            ownership.suspend()

        async def on_assigned(*_: Any, **__: Any) -> None:
            ownership.take(group.inherited)

        self.agent(topics, name="ingest")(ingest)
        self.on_partitions_revoked.connect(on_revoked)
        self.on_partitions_assigned.connect(on_assigned)

    async def guard(self, work: Awaitable[object]) -> None:
        """Faust would restart what failed, and skip its message. Here any failure ends the app."""
        try:
            with no_stray_cancellation():
                await work
        except Exception as error:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        if not self._failure.done():
            self._failure.set_result(error)

    async def serve(self, duties: Iterable[Duty]) -> None:
        """Run until cancelled, or raise what made a part fail."""
        self._duties = list(duties)
        running = asyncio.create_task(self.guard(self._run()))
        try:
            raise await asyncio.shield(self._failure)
        finally:
            running.cancel()
            await self.stop()

    async def _run(self) -> None:
        await self.start()
        await self.wait_until_stopped()
        raise self.crash_reason or RuntimeError("the Faust app stopped by itself")

    def on_init_dependencies(self) -> Iterable[ServiceT]:
        duties = [_DutyService(self, duty) for duty in self._duties]
        return [*duties, *super().on_init_dependencies()]

    async def on_first_start(self) -> None:
        """Faust would make folders for tables here, and this app has none."""
