import base64
import json
import random
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from mmcrmot.annotation.endpoint import Endpoint
from mmcrmot.annotation.meaning import MeaningCheck
from mmcrmot.annotation.steps import write_paraphrases
from mmcrmot.annotation.workspace import Workspace
from mmcrmot.cli.main import main
from mmcrmot.errors import InputError, InputWarning

EXAMPLE = Path(__file__).parent / "example_format_1"
ORIGINAL = "A person on the left, in a red coat and blue trousers, riding a bicycle."


@pytest.mark.parametrize(
    ("rewrite", "difference"),
    [
        ("A cyclist to the left with blue pants and a red jacket", ""),
        ("Find someone who is on the left and rides a bike in a red top and blue trousers!", ""),
        (ORIGINAL.replace(" and blue trousers", ""), "loses blue trousers"),
        (ORIGINAL.replace("bicycle", "bicycle with a cap"), "adds a cap"),
        (ORIGINAL.replace("left", "right"), "loses on the left; adds on the right"),
        (ORIGINAL.replace("on the", "not on the"), '"not"'),
        (ORIGINAL.replace("red", "dark red"), "adds a dark red coat"),
        (ORIGINAL.replace("red coat and blue", "blue coat and red"), "adds a blue coat"),
        (ORIGINAL.replace("trousers", "shorts"), "adds blue shorts"),
        (ORIGINAL.replace("and", "or"), '"or"'),
        (ORIGINAL.replace("person", "woman"), "adds a woman"),
        (ORIGINAL.replace("a bicycle", "her bicycle"), 'adds "her"'),
        (ORIGINAL.replace("bicycle", "bicycle downhill"), 'adds "downhill"'),
        (ORIGINAL.replace("riding", "pushing"), "adds a bicycle that is not ridden"),
        (ORIGINAL.replace("in a", "holding a"), "adds holding a red coat"),
    ],
)
def test_a_rewrite_may_change_words_but_no_attribute(rewrite, difference):
    found = MeaningCheck(Workspace(EXAMPLE).scheme).difference(ORIGINAL, rewrite)
    assert difference in found and bool(found) == bool(difference)


class Handler(BaseHTTPRequestHandler):
    """Acts out `server.script`, a step for each request, and then rewrites properly."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"]))
        self.server.headers = str(self.headers)
        step = self.server.script.pop(0) if self.server.script else None
        if callable(self.server.answer):
            status, reply = self.server.answer(request, self.headers["Authorization"])
            self.send_response(status, None if status == 200 else self.headers["Authorization"])
            self.end_headers()
            self.wfile.write(json.dumps(reply).replace("/", "\\/").encode())
            return
        if step == "hang":
            self.rfile.read(1)  # until the client gives up
            return
        rewrite = request["messages"][-1]["content"].replace("A person", "Somebody")
        message = {"content": step if isinstance(step, str) else f'"{rewrite}"\nI hope it helps!'}
        self.send_response(step if isinstance(step, int) else 200)
        self.send_header("Retry-After", "7")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        reply = json.dumps({"choices": [{"message": message}]}).encode()
        self.wfile.write(step if isinstance(step, bytes) else reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.script, server.pauses, server.answer = [], [], [], None
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        monkeypatch.setattr("mmcrmot.annotation.endpoint.sleep", server.pauses.append)
        monkeypatch.delenv("MMCRMOT_API_KEY", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def work(tmp_path):
    work = Workspace(shutil.copytree(EXAMPLE, tmp_path / "work"))
    work.paraphrases.unlink()
    return work


def paraphrase(work, server, timeout=60):
    return write_paraphrases(work, Endpoint(server.url, "tiny", timeout), 1)


def test_the_command_keeps_good_rewrites_once(work, server, monkeypatch, capsys):
    monkeypatch.setenv("MMCRMOT_API_KEY", "made-up")
    server.script = ["=A person wearing a green coat.", "A person;=1+1"]
    options = ["--model", "tiny", "--endpoint", server.url, "--count", "2"]
    main(["annotate", "paraphrases", str(work.root), *options])
    assert "5 of 12" in capsys.readouterr().out
    assert set(server.seen) == {("/v1/chat/completions", "Bearer made-up")}
    assert "'=A person wearing a green coat.,no" in work.paraphrases.read_text("utf-8")
    assert ";=" not in work.paraphrases.read_text("utf-8")
    originals = {text: original for text, original, _ in work.sentences()}
    assert len(originals) == 11 and originals["Somebody on the left."] == "A person on the left."


def test_passing_faults_are_retried(work, server):
    server.script = ["hang", 429, "", b""]
    assert paraphrase(work, server, timeout=5) == (6, 6)
    assert server.pauses[:5] == [0, 1, 7, 4, 8]


def test_a_run_that_fails_loses_no_reply(work, server):
    server.script = [None, None, *[503] * 5]
    with pytest.raises(InputError, match=r"503.*run the step again"):
        paraphrase(work, server)
    assert paraphrase(work, server) == (6, 6) and len(server.seen) == 6 + 5
    assert {key for _, key in server.seen} == {None}


def test_a_reply_that_stays_empty_is_reported_and_asked_for_again(work, server):
    server.script = [" "] * 5
    with pytest.warns(InputWarning, match="1 of the model's replies were empty"):
        assert paraphrase(work, server) == (5, 6)
    assert paraphrase(work, server) == (6, 6)


@pytest.mark.parametrize("step", [401, 302, b"<html>", b'{"choices": [3]}'])
def test_a_lasting_fault_stops_at_once(work, server, step):
    server.script = [step]
    with pytest.raises(InputError, match="check --endpoint"):
        paraphrase(work, server)
    assert len(server.seen) == 1


def test_settings_for_openais_own_service_are_not_sent(work, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "made-up")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: made-up\nX-Team: made-up")
    assert paraphrase(work, server) == (6, 6)
    assert "Content-Length" in server.headers and "made-up" not in server.headers


@pytest.mark.parametrize("url", ["127.0.0.1/v1", "http://127.0.0.1:port/v1", "http://[::1/v1"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(InputError, match="http://"):
        Endpoint(url, "tiny", 1)


def completion(content, finish_reason="stop"):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


def reworded(request):
    return request["messages"][-1]["content"].replace("A person", "Somebody")


@pytest.mark.parametrize("status", [200, 400, 401, 503])
@pytest.mark.parametrize("kept", [40, None])
def test_no_piece_of_an_echoed_key_is_shown_or_stored(work, server, monkeypatch, status, kept):
    key = "sk-" + base64.b64encode(random.Random(0).randbytes(240)).decode()
    monkeypatch.setenv("MMCRMOT_API_KEY", key)
    server.answer = lambda _, sent: (status, completion(f"Bad key: {sent[:kept]}")[1])
    try:
        paraphrase(work, server)
        shown = "".join(path.read_text() for path in (work.paraphrases, *work.replies.iterdir()))
    except InputError as error:
        shown = str(error)
    assert "<key>" in shown and not any(key[at : at + 6] in shown for at in range(len(key) - 5))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("key", ["", "made-up"])
def test_a_local_endpoint_is_reached_without_the_proxy(work, server, monkeypatch, host, key):
    # The server is its own proxy, which would be asked for the whole address and not the path.
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("MMCRMOT_API_KEY", key)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.url = server.url.replace("127.0.0.1", host)
    assert paraphrase(work, server) == (6, 6)
    assert {path for path, _ in server.seen} == {"/v1/chat/completions"}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("refused", [{"seed"}, {"max_tokens"}, {"max_tokens", "temperature"}])
def test_settings_that_a_server_refuses_are_left_out(work, server, refused, named):
    def answer(request, _):
        if unknown := refused & request.keys():
            return 400, {"error": f"unsupported: {min(unknown)}" if named else "bad request"}
        return completion(reworded(request))

    server.answer = answer
    assert paraphrase(work, server) == (6, 6) and len(server.seen) <= 6 + len(refused)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: f"<think>\nA red coat.\n</think>\n\n{text}",
        lambda text: f"Let me see.\nA red coat.</think>{text}",
        lambda text: [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
    ],
)
@pytest.mark.parametrize("cut", [None, "<think>\nWell,", "Let me see.\nWell,"])
def test_a_reasoning_model_gets_room_and_only_its_answer_is_kept(work, server, wrap, cut):
    def answer(request, _):
        if request["max_tokens"] < 500:
            return completion(cut, "length")
        return completion(wrap(reworded(request)))

    server.answer = answer
    assert paraphrase(work, server) == (6, 6)
    for path in work.replies.iterdir():
        assert path.read_text().startswith("Somebody")
        path.write_text("<think>")
    assert paraphrase(work, server) == (6, 6)


@pytest.mark.parametrize("chat", [False, True])
def test_a_local_model_replies_without_repeating_the_prompt(tmp_path, chat):
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    from mmcrmot.models.language_model import LocalLanguageModel

    words = ["<pad>", "<unk>", *(f"w{number}" for number in range(60))]
    core = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core)
    sizes = dict(vocab_size=62, eos_token_id=None, bos_token_id=0, pad_token_id=0)
    torch.manual_seed(0)
    if chat:
        tokenizer.chat_template = "{% for m in messages %}{{ m.content }} {% endfor %}"
        config = transformers.GPT2Config(n_embd=8, n_layer=1, n_head=1, **sizes)
        network = transformers.GPT2LMHeadModel(config)
    else:
        sizes |= dict(d_model=8, d_ff=8, num_layers=1, num_heads=1, decoder_start_token_id=0)
        network = transformers.T5ForConditionalGeneration(transformers.T5Config(**sizes))
    tokenizer.save_pretrained(tmp_path)
    network.save_pretrained(tmp_path)
    model = LocalLanguageModel(str(tmp_path), torch.device("cpu"))
    messages = [{"role": "user", "content": "w5 " * 30}]
    first, again, other = (model.reply(messages, seed) for seed in (0, 0, 1))
    assert first == again != other and len(first.split()) <= 81
