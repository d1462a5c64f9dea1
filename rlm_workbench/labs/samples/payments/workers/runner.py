"""Hands due jobs to their consumers."""

import logging

from services.events import topics
from workers import captures, device_cleanup, receipts

log = logging.getLogger("tally.workers")

CONSUMERS = {
    topics.ORDER_PLACED: captures.run,
    topics.ORDER_CAPTURED: receipts.run,
    topics.SESSION_ENDED: device_cleanup.run,
}


def run_due(app):
    while jobs := app.queue.take_due():
        for job in jobs:
            try:
                CONSUMERS[job.topic](app, job.payload)
            except Exception:
                log.exception("job failed: %s", job.topic)
                job.attempts += 1
                if job.attempts < app.settings["workers"]["attempts"]:
                    app.queue.put_back(job, delay=30 * job.attempts)
                else:
                    # TODO(P1): alert when the dead-letter list grows.
                    app.queue.dead.append(job)
            else:
                app.metrics.increment(f"jobs.{job.topic}.done")
