"""Builds the stores and clients that one process shares."""

from common.clock import Clock
from common.metrics import Metrics
from common.queue import Queue
from config.flags import Flags
from config.settings import load_settings
from gateway.cache import ResponseCache
from services.auth.grants import GrantStore
from services.auth.sessions import SessionStore
from services.auth.users import UserStore
from services.catalog.prices import PriceBook
from services.ledger.journal import Journal
from services.ledger.pool import ConnectionPool
from services.notifications.mail import Outbox
from services.notifications.push import PushRegistry
from services.processor.sandbox import SandboxProcessor


class App:
    def __init__(self, environment="production"):
        self.settings = load_settings(environment)
        self.flags = Flags(self.settings["flags"])
        self.clock = Clock()
        self.metrics = Metrics()
        self.queue = Queue(self.clock)
        self.users = UserStore()
        self.sessions = SessionStore(self.clock, self.settings["auth"]["session_seconds"])
        self.grants = GrantStore(self.clock, self.settings["auth"]["grant_seconds"])
        self.responses = ResponseCache(self.clock, self.settings["gateway"]["cache_seconds"])
        self.prices = PriceBook(self.clock, self.settings["catalog"]["price_seconds"])
        self.pool = ConnectionPool(self.settings["ledger"]["pool_size"])
        self.journal = Journal()
        self.processor = SandboxProcessor()
        self.outbox = Outbox()
        self.push = PushRegistry()
        self.orders = {}
        self.invoices = {}
        self.audit = []
