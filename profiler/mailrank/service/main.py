"""The service: a follower for each source, and a schedule."""

import logging
import os
import threading
import time
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from msgspec.structs import replace

from mailrank.api import Mailrank
from mailrank.api.records import MailrankError, ServiceStatus
from mailrank.runtime.durations import HOUR
from mailrank.runtime.process import SIGNAL_SECONDS
from mailrank.service.follower import Follower
from mailrank.service.jobs import Job
from mailrank.service.memory import MemoryReleaser
from mailrank.service.notifications import notify
from mailrank.service.scheduler import RetrainScheduler
from mailrank.service.search_indexer import SearchIndexer

log = logging.getLogger(__name__)

TICK_SECONDS = 2  # how soon it notices what commands have done
DRIFT_SECONDS = HOUR
SLEEP_SECONDS = 30  # the wall clock gains this much on the timers only when the machine sleeps, or it is set


def serve(mail: Mailrank, stop: threading.Event) -> None:
    """Keep the profile current until `stop` is set."""
    service = _Service(mail)
    try:
        service.start()
        while not stop.is_set():
            time.sleep(SIGNAL_SECONDS)
    finally:
        service.stop()


class _Service:
    """Ticks have a thread of their own. The scheduler goes by the wall clock, and stalls when that is set back."""

    def __init__(self, mail: Mailrank) -> None:
        self._mail = mail
        self._retraining, self._news = RetrainScheduler(mail), mail.news()
        self._indexer = SearchIndexer(mail)
        self._followers: dict[int, Follower] = {}
        self._has_matched = False
        self._ticker = threading.Thread(target=self._keep_ticking, name="tick")
        self._scheduler = BackgroundScheduler(
            executors={"default": ThreadPoolExecutor(1), "notify": ThreadPoolExecutor(1)},
            job_defaults={"coalesce": True, "misfire_grace_time": None},  # what fell due in a laptop's sleep runs once
            timezone=UTC,
        )
        self._written = mail.settings  # as the file last gave them
        self._complaint: str | None = None
        self._reported: ServiceStatus | None = None
        self._ranking = self._mail.ranking_version()  # before any follower plans by it
        self._request = self._mail.last_request()
        self._clock_lead = time.time() - time.monotonic()
        self._stopping = threading.Event()

    def start(self) -> None:
        self._scheduler.start()
        self._schedule_all()
        self._ticker.start()

    def stop(self) -> None:
        """Twice over, since a tick under way may wait for a follower or a job, and may start another."""
        self._stopping.set()
        self._stop_work()
        if self._ticker.is_alive():
            self._ticker.join()
        self._stop_work()
        for follower in self._followers.values():
            follower.join()
        self._scheduler.shutdown()

    def _stop_work(self) -> None:
        for follower in list(self._followers.values()):
            follower.stop()
        self._retraining.stop()
        self._indexer.stop()

    def _keep_ticking(self) -> None:
        memory = MemoryReleaser(self._mail)
        while not self._stopping.is_set():
            try:
                self._tick()
                memory.check()
            except Exception:
                log.exception("The service's upkeep failed, and will be tried again.")
            self._stopping.wait(TICK_SECONDS)

    def _tick(self) -> None:
        self._notice_sleep()
        self._reload_settings()
        self._match_sources()
        self._mail.lower_lapsed()
        ended = self._retraining.advance()
        if ended in (Job.REFINE, Job.LEARN):
            self._schedule_refinement(time.time())
        self._refile_if_reranked(forced=ended is not None)
        self._pass_on_requests()
        self._send_news()
        self._report()
        self._indexer.advance()

    def _notice_sleep(self) -> None:
        """Timers stand still while a laptop sleeps, and its connections die without a word. A clock may be set back."""
        before, self._clock_lead = self._clock_lead, time.time() - time.monotonic()
        if self._clock_lead - before > SLEEP_SECONDS:
            self._scheduler.wakeup()
            self._wake_followers()
        elif before - self._clock_lead > SLEEP_SECONDS:
            self._schedule_all()

    def _send_news(self) -> None:
        command = self._mail.settings.notify_command
        for item in self._news.take():
            self._scheduler.add_job(notify, args=[command, item, self._stopping], executor="notify")

    def _reload_settings(self) -> None:
        try:
            written = self._mail.read_settings()
        except (MailrankError, OSError) as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                log.error("Keeping the settings as they were. %s", error)
            return
        self._complaint, before, self._written = None, self._written, written
        if written == before:
            return
        log.info("Using the new settings.")
        if (written.database, written.port) != (before.database, before.port):
            log.warning("A new database or port takes effect when the service is started again.")
        self._mail.settings = replace(written, database=self._mail.settings.database)
        if written.refine_hours != before.refine_hours:
            self._schedule_refinement(self._last_refinement())
        self._wake_followers()

    def _match_sources(self) -> None:
        """A source whose account has changed gets its new follower once the old one has let go of its connection."""
        sources = {source.id: source for source in self._mail.follow()}
        for source, follower in list(self._followers.items()):
            if source not in sources or sources[source].account != follower.source.account:
                follower.stop()
            if not follower.is_alive():
                del self._followers[source]
        for source in sources.keys() - self._followers.keys():
            follower = Follower(
                self._mail, sources[source], self._retraining, self._news, self._send_news, is_new=self._has_matched
            )
            follower.start()
            self._followers[source] = follower
        self._has_matched = True

    def _refile_if_reranked(self, *, forced: bool) -> None:
        """A command may have changed the network or a rule, or given a label, of which no mailbox tells."""
        if not any(self._mail.actions_on().values()):
            return
        before, self._ranking = self._ranking, self._mail.ranking_version()
        if forced or self._ranking != before:
            self._wake_followers()

    def _pass_on_requests(self) -> None:
        """`done` may leave it to the service to change a server."""
        before, self._request = self._request, self._mail.last_request()
        if self._request != before:
            self._wake_followers()

    def _wake_followers(self) -> None:
        for follower in self._followers.values():
            follower.wake()

    def _schedule_all(self) -> None:
        self._schedule_refinement(self._last_refinement())
        self._scheduler.add_job(self._check_drift, "interval", seconds=DRIFT_SECONDS, id="drift", replace_existing=True)

    def _last_refinement(self) -> float:
        """A time in the future comes from a wrong clock, and counts as long ago."""
        now = time.time()
        return max((network.time if network.time <= now else 0 for network in self._mail.models()), default=now)

    def _schedule_refinement(self, last: float) -> None:
        """Counted from the last one, so that a service that is restarted daily still refines."""
        seconds = max(self._mail.settings.refine_hours * HOUR, TICK_SECONDS)
        due = datetime.fromtimestamp(max(last + seconds, time.time()), UTC)
        self._scheduler.add_job(
            self._retraining.ask,
            "interval",
            [Job.REFINE],
            id="refine",
            replace_existing=True,
            seconds=seconds,
            next_run_time=due,
        )

    def _check_drift(self) -> None:
        drift = self._mail.drift()
        if drift and drift.drifted:
            log.info("Recent mail has drifted: %.2f bits, against %.2f by chance.", drift.divergence, drift.baseline)
            self._retraining.ask(Job.REFINE)

    def _report(self) -> None:
        if job := self._scheduler.get_job("refine"):
            now = ServiceStatus(os.getpid(), int(job.next_run_time.timestamp()), self._retraining.error)
            if now != self._reported:
                self._mail.report_service(now)
                self._reported = now
