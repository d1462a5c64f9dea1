corpus: payments
questions:
  - id: invoice-drift
    question: A customer was charged three cents more than the cart showed. Where does that come from?
    answer: >-
      Tax is rounded at three different grains. The calculator rounds whatever it is handed: the cart hands it one sum
      for each tax class ($93.75 for order BW-620417), the invoice each line ($93.76), and the charge each single piece
      ($93.78). The charge is built from pieces only because production sets the processor's data_level to 3, which
      selects _itemized in payload.py; other environments charge the quoted total. The ledger books the difference as
      tax, and reconciliation tolerates five cents. The three-cent network fee, the surcharge, the round-up donation
      and the currency conversion are not involved.
    must_mention: ["round", "payload.py", "piece", "data_level"]
    evidence:
      - document: services/cart/summary.py
        quote: tax = calculator.total(classes.by_class(cart.lines), cart.region)
      - document: services/invoicing/invoice.py
        quote: calculator.on(line, cart.region)
      - document: services/processor/payload.py
        quote: p.net + calculator.on(p, cart.region)} for p in pieces.of(cart)
      - document: services/tax/calculator.py
        quote: return portion(taxable.net, rates.lookup(region, taxable.tax_class))
      - document: config/production.toml
        quote: data_level = 3
  - id: mobile-logout
    question: Logout works on the web but sometimes fails on phones. Why?
    answer: >-
      Logout revokes the session at once, and the web checks the session. Phones are checked against their device grant
      alone, both in bearer.py and on renewal. Grants are removed later, by the device_cleanup job, which production delays by 45 seconds
      and which carries the grant ids as they were at logout. If the phone renews in that time, rotation gives it a grant
      with a new id; the job discards the old id, silently, and the phone stays signed in and can renew indefinitely.
      Otherwise it is signed out when the job runs. The profile cache, clock leeway, push and the v1 API are not the cause.
    must_mention: ["grant", "rotat", "bearer.py", "device_cleanup"]
    evidence:
      - document: services/auth/signout.py
        quote: session = app.sessions.revoke(session_id)
      - document: gateway/middleware/bearer.py
        quote: grant = app.grants.find(claims["gid"])
      - document: services/events/publish.py
        quote: for grant in app.grants.for_session(session.id)
      - document: services/auth/devices.py
        quote: return _pair(app, app.grants.rotate(grant))
      - document: workers/device_cleanup.py
        quote: app.grants.discard(device["id"])
      - document: config/production.toml
        quote: low_priority_delay = 45
  - id: session-after-logout
    question: Where can a session outlive logout?
    answer: >-
      In a phone's device grant, which the bearer middleware and renewal trust without looking at the session. It lasts
      until the deferred device_cleanup job runs, and beyond that if it was rotated in the meantime. The same holds for "sign out
      everywhere". A browser's cookie stops working at once, and the profile cache is read only after authentication.
    must_mention: ["grant", "renew", "device_cleanup"]
    evidence:
      - document: gateway/middleware/cookie.py
        quote: session = app.sessions.find(request.cookies.get("sid"))
      - document: services/auth/devices.py
        quote: grant = app.grants.find_by_refresh(refresh)
      - document: services/events/topics.py
        quote: LOW_PRIORITY = {ORDER_CAPTURED, SESSION_ENDED}
  - id: urgent-todos
    question: List the TODO and FIXME comments by priority. Which is the most urgent?
    answer: >-
      The only P0 is in services/processor/webhooks.py: verify the webhook's signature. The rest are P1 to P3.
    must_mention: ["P0", "webhooks.py", "signature"]
    evidence:
      - document: services/processor/webhooks.py
        quote: "TODO(P0): verify the signature before this is routed from the internet."
