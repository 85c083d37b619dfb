import pytest

from repld_cli.pane.editing import is_finished
from repld_cli.pane.history import holds_secret
from repld_cli.pane.questions import Question, Questions


@pytest.mark.parametrize(
    "code", ["1", "await x", "for n in x: print(n)", "if x:\n    y\n    ", "f(\n    1)", "1 +* 2", "if x:\n    y\nz"]
)
def test_enter_runs(code):
    assert is_finished(code)


@pytest.mark.parametrize("code", ["if x:", "if x:\n    y", "f(1,", "'''a\n\n", "@every(1)", "async with x:", "x \\"])
def test_enter_continues(code):
    assert not is_finished(code)


@pytest.mark.parametrize(
    "code",
    [
        "password = 'swordfish'",
        "%now db.connect(user='me', password='swordfish')",
        "user, secret = 'me', 'swordfish'",
        "os.environ['API_KEY'] = 'swordfish'",
        "os.environ.setdefault('DB_PASSWORD', 'swordfish')",
        "def log_in(user, password='swordfish'): ...",
        "get(url, headers={'Authorization': 'Bearer Ab3dEf6hIj9kLm2n'})",
        "Client('ghp_16C7e42F292c6912E7710c838347Ae178B4a'",
    ],
)
def test_the_history_leaves_out(code):
    assert holds_secret(code)


@pytest.mark.parametrize(
    "code", ["key = os.environ['API_KEY']", "password = getpass()", "sorted(rows, key='name')", "open('secret', 'rb')"]
)
def test_the_history_keeps(code):
    assert not holds_secret(code)


def questions_with(*names):
    questions = Questions()
    questions.pending |= {name: Question(name, "", str, None) for name in names}
    return questions


def test_a_question_waits_for_an_empty_prompt_and_a_pause():
    questions = questions_with("first")
    questions.ask_if_free(code_is_empty=False)
    assert questions.current is None
    questions.ask_if_free(code_is_empty=True)
    assert questions.current.title == "first"


def test_keys_meant_for_a_withdrawn_question_do_not_reach_the_next(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 100.0)
    questions = questions_with("first", "second")
    questions.switch()
    questions.note_key()
    questions.withdraw("first")
    questions.ask_if_free(code_is_empty=True)
    assert questions.current is None
    monkeypatch.setattr("time.monotonic", lambda: 101.0)
    questions.ask_if_free(code_is_empty=True)
    assert questions.current.title == "second"


def test_switching_visits_each_question_and_then_leaves_the_prompt_to_code():
    questions = questions_with("first", "second")
    visited = []
    for _ in range(3):
        questions.switch()
        questions.ask_if_free(code_is_empty=True)
        visited.append(questions.current and questions.current.title)
    assert visited == ["first", "second", None]
