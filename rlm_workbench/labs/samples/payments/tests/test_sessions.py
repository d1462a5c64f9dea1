import unittest

from app import App
from gateway.messages import Request
from gateway.router import handle
from workers.runner import run_due

LOGIN = {"email": "shopper@mail.example", "password": "example"}


class SessionTest(unittest.TestCase):
    def setUp(self):
        self.app = App("test")
        self.app.users.add(**LOGIN)

    def send(self, method, path, **parts):
        response = handle(self.app, Request(method, path, **parts))
        run_due(self.app)
        return response

    def test_web_logout(self):
        cookies = self.send("POST", "/login", body=LOGIN).cookies
        self.send("POST", "/logout", cookies=cookies)
        self.assertEqual(self.send("GET", "/account", cookies=cookies).status, 401)

    def test_mobile_logout(self):
        pair = self.send("POST", "/m/v2/session", body={**LOGIN, "device": "phone"}).body
        headers = {"Authorization": f"Bearer {pair['access']}"}
        self.send("DELETE", "/m/v2/session", headers=headers)
        self.assertEqual(self.send("GET", "/m/v2/me", headers=headers).status, 401)
        self.assertEqual(self.send("PUT", "/m/v2/session", body=pair).status, 401)

    def test_a_refresh_token_works_once(self):
        pair = self.send("POST", "/m/v2/session", body={**LOGIN, "device": "phone"}).body
        self.assertEqual(self.send("PUT", "/m/v2/session", body=pair).status, 200)
        self.assertEqual(self.send("PUT", "/m/v2/session", body=pair).status, 401)
