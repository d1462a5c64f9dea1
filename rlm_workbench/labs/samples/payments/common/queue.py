"""The job queue. Delivery is at least once, and order is not guaranteed."""

import json
from dataclasses import dataclass


@dataclass
class Job:
    topic: str
    body: str
    due: float
    attempts: int = 0

    @property
    def payload(self):
        return json.loads(self.body)


class Queue:
    def __init__(self, clock):
        self._clock = clock
        self.waiting = []
        self.dead = []

    def publish(self, topic, payload, delay=0):
        self.waiting.append(Job(topic, json.dumps(payload), self._clock.now() + delay))

    def take_due(self):
        now = self._clock.now()
        due = [job for job in self.waiting if job.due <= now]
        self.waiting = [job for job in self.waiting if job.due > now]
        return due

    def put_back(self, job, delay):
        job.due = self._clock.now() + delay
        self.waiting.append(job)
