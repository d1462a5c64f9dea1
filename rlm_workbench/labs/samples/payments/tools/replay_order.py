"""Puts a saved order through a fresh, in-memory system: replay_order FILE [ENVIRONMENT]."""

import json
import sys
from pathlib import Path

from app import App
from services.checkout.place import place_order
from workers.runner import run_due


def replay(body, environment="production"):
    app = App(environment)
    order = place_order(app, app.users.add("replay@brindlewick.example", "replay").id, body)
    run_due(app)
    app.clock.advance(300)
    run_due(app)
    return {
        "cart": order.quoted["total"],
        "invoice": app.invoices[order.id]["total"],
        "charged": sum(charge["amount"] for charge in app.processor.charges.values()),
        "ledger": app.journal.amount(order.id, "sale", "receivable"),
    }


if __name__ == "__main__":
    try:
        saved = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    except (IndexError, OSError) as error:
        sys.exit(f"{__doc__}\n{error}")
    print(json.dumps(replay(saved, *sys.argv[2:3])))
