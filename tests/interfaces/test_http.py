"""The HTTP API. Every JSON response is checked against the OpenAPI description."""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import jsonschema
import openapi_spec_validator
import pytest
from conftest import ORDERS, ROOT

TOKEN = "a-token-of-some-length"
NORTH = "SELECT SUM(Sales) FROM orders WHERE Region = 'North'"


class Client:
    def __init__(self, url, **headers):
        self.address, self.headers, self.path = url.removeprefix("http://"), headers, ""
        self.description = json.loads(self.send("GET", "/openapi.json")[1])

    def send(self, method, path, body=None, **headers):
        connection = HTTPConnection(self.address, timeout=120)
        connection.request(method, path, body, {"Content-Type": "application/json", **self.headers, **headers})
        with connection.getresponse() as response:
            return response.status, response.read()

    def call(self, method, route, body=None, **headers):
        path = "/api/conversations" + self.path + route
        status, text = self.send(method, path, json.dumps(body) if isinstance(body, dict) else body, **headers)
        responses = self.description["paths"][re.sub(r"[0-9a-f]{32}", "{id}", path)][method.lower()]["responses"]
        if not text:
            assert str(status) in responses
            return status, None
        schema = responses[str(status) if status < 300 else "default"]["content"]["application/json"]["schema"]
        jsonschema.validate(json.loads(text), {**schema, "components": self.description["components"]})
        return status, json.loads(text)

    def started(self):
        self.path = "/" + self.call("POST", "")[1]["id"]
        return self

    def sql(self, sql):
        return self.call("POST", "/sql", {"sql": sql})[1]

    def upload(self, name, text):
        form = f'--cut\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n{text}\r\n--cut--\r\n'
        return self.call("POST", "/files", form, **{"Content-Type": "multipart/form-data; boundary=cut"})


def test_a_conversation_from_start_to_end(serve):
    client = Client(serve("orders.csv")).started()
    openapi_spec_validator.validate(client.description)
    assert client.call("GET", "")[1]["tables"][0]["rows"] == 7
    reply = client.sql(NORTH)
    assert (reply["answer"]["value"], reply["evidence"][0]["cells"]) == (641.5, ["F4", "F6:F7", "F10"])
    assert client.call("POST", "/ask", {"question": "total sales in 2023"})[1]["answer"]["value"] == 321
    assert client.call("GET", "/alternatives")[1][0]["answer"]["value"] == 321
    assert client.sql("DELETE FROM orders")["status"] == "unanswerable"
    assert len(client.call("GET", "/turns")[1]) == 3
    assert client.send("GET", f"/api/conversations{client.path}/export?format=md")[1].startswith(b"## SELECT")
    assert client.call("DELETE", "/turns")[0] == 204
    assert client.call("GET", "/turns")[1] == []
    assert client.call("DELETE", "")[0] == 204
    assert client.call("GET", "")[0] == 404


def test_a_correction_reaches_every_conversation(serve, folder):
    url = serve("orders.csv")
    one, other = Client(url).started(), Client(url).started()
    one.call("POST", "/ask", {"question": "the haul in North"})
    assert one.call("POST", "/corrections", {"kind": "sql", "sql": NORTH})[1]["answer"]["text"] == "$641.50"
    assert other.call("POST", "/ask", {"question": "the haul in South"})[1]["answer"]["value"] == 210
    assert "the haul in North" in (folder / "tieout.toml").read_text()
    assert one.call("POST", "/corrections", {"kind": "pick", "alternative": 99})[0] == 422


def test_uploads_stay_in_their_conversation_and_folder(serve, folder):
    url = serve()
    one, other = Client(url).started(), Client(url).started()
    assert one.upload("../../orders.csv", "Region,Sales\nNorth,1\nNorth,2")[1]["tables"][0]["source"] == "orders.csv"
    assert (folder / "orders.csv").read_text() == ORDERS
    assert one.sql(NORTH)["answer"]["value"] == 3
    assert other.sql(NORTH)["status"] == "unanswerable"

    status, problem = one.upload("orders.csv", 'a,b\n"never closed')
    assert status == 422 and problem["message"].startswith("orders.csv")
    assert one.upload("more.csv", "a,b\nx,1\ny,2")[0] == 200
    assert one.sql(NORTH)["answer"]["value"] == 3
    assert one.upload("..", "a,b")[0] == 400
    one.call("DELETE", "")
    assert not list((folder / "temp").rglob("*.csv"))


def test_a_request_reaches_no_file_that_was_not_served(serve, folder):
    (folder / "private.csv").write_text("secret\nhidden\n")
    client = Client(serve("orders.csv")).started()
    for sql in ["SELECT * FROM 'private.csv'", "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'private.csv'"]:
        assert client.sql(sql)["status"] == "unanswerable"
    assert client.send("GET", f"/workbench{client.path}/view?view=private.csv&start=0&count=9")[0] == 404
    assert client.send("GET", "/page/../private.csv")[0] == 404


def test_other_hosts_and_origins_are_refused(serve):
    url = serve()
    client = Client(url)
    assert client.call("POST", "", Origin=url)[0] == 201
    for headers in [{"Host": "localhost.example"}, {"Origin": "http://site.example"}, {"Origin": "null"}]:
        assert client.call("POST", "", **headers)[0] == 403


def test_a_token_is_needed_once_set(serve):
    client = Client(serve("--token", TOKEN))
    assert client.call("POST", "")[0] == 401
    assert client.call("POST", "", Authorization=f"Bearer {TOKEN[:-1]}x")[0] == 401
    assert client.call("POST", "", Authorization=f"Bearer {TOKEN}", Host="reports.example")[0] == 201


@pytest.mark.parametrize("arguments", [["--host", "0.0.0.0"], ["--token", "short"]])
def test_it_does_not_start_without_a_sound_token(tieout, arguments):
    ended = subprocess.run([tieout, "serve", "--port", "0", *arguments], capture_output=True, timeout=30, check=False)
    assert ended.returncode == 2 and b"token" in ended.stderr


def test_limits_name_their_flags(serve):
    url = serve("--max-upload", "1", "--max-conversations", "1")
    client = Client(url).started()
    status, problem = client.upload("large.csv", "a,b\n" + "1,2\n" * (1 << 18))
    assert status == 413 and "--max-upload" in problem["message"]
    status, problem = Client(url).call("POST", "")
    assert status == 429 and "--max-conversations" in problem["message"]
    assert client.call("POST", "/ask", {"query": "misnamed"})[0] == 422


def test_a_slow_question_holds_up_no_other_and_can_be_stopped(serve, folder):
    (folder / "numbers.csv").write_text("n\n" + "\n".join(map(str, range(3000))))
    url = serve("numbers.csv", "orders.csv")
    slow, quick = Client(url).started(), Client(url).started()
    with ThreadPoolExecutor(1) as pool:
        endless = pool.submit(slow.sql, "SELECT MAX(a.n * b.n % (c.n + 1)) FROM numbers a, numbers b, numbers c")
        for _ in range(3):
            assert quick.sql(NORTH)["answer"]["value"] == 641.5
        assert not endless.done()
        while not endless.done():
            slow.call("POST", "/cancel")
            time.sleep(0.05)
    assert endless.result()["reason"]["kind"] == "limit"
    assert slow.sql(NORTH)["answer"]["value"] == 641.5


def test_32_conversations_at_once(tieout):
    subprocess.run([sys.executable, ROOT / "scripts/load-test.py", "--tieout", tieout, "--rounds", "1"], check=True)
