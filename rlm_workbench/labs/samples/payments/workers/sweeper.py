"""Hourly: removes expired sessions and grants."""

import logging

log = logging.getLogger("tally.sweeper")


def run(app):
    for store in (app.sessions, app.grants):
        try:
            store.purge_expired()
        except Exception as error:
            log.warning("sweep skipped: %s", error)
