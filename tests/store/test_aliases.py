from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from adaptd.errors import Conflict, NotFound
from adaptd.store import aliases, models, tables


@contextmanager
def conflict(code, match=None):
    with pytest.raises(Conflict, match=match) as raised:
        yield
    assert raised.value.code == code


def history(store):
    return aliases.history(store, "live", 100, None)


def promote(store, *model_ids):
    for model_id in model_ids:
        aliases.put(store, "live", model_id)


def test_each_rollback_goes_one_model_further_back(store, add_model):
    a, b, c, d = map(add_model, "abcd")
    promote(store, a, b, b, c)
    assert aliases.roll_back(store, "live").model == b
    promote(store, d)
    assert history(store).rollback_to == b
    assert [aliases.roll_back(store, "live").model for _ in range(2)] == [b, a]
    with conflict("no_earlier_model"):
        aliases.roll_back(store, "live")

    moves = history(store).items
    assert "".join(move.model for move in moves) == "abdbcba"
    assert [move.previous for move in moves] == [*"bdbcba", None]
    assert [at for at, move in enumerate(moves) if move.action == "rollback"] == [0, 1, 3]
    assert (models.resolve(store, "live")[0], history(store).rollback_to) == (a, None)
    first = aliases.history(store, "live", 4, None)
    assert first.items + aliases.history(store, "live", 4, int(first.next)).items == moves

    aliases.delete(store, "live")
    assert store.database.count(tables.alias_moves) == 0
    with pytest.raises(NotFound):
        aliases.roll_back(store, "live")


def test_a_rollback_passes_over_deleted_models(store, add_model):
    first, narrow = add_model("first"), add_model("narrow")
    gone, wide = (add_model(name, ["food", "sport", "news"]) for name in ("gone", "wide"))
    promote(store, first, narrow, gone, wide)
    models.delete(store, first)
    models.delete(store, gone)
    assert [move.model_deleted for move in history(store).items] == [False, True, False, True]
    with conflict("incompatible_model", "'news'"):
        aliases.roll_back(store, "live")
    assert aliases.roll_back(store, "live", force=True).model == narrow
    with conflict("no_earlier_model", "deleted"):
        aliases.roll_back(store, "live")


def test_a_move_that_would_break_callers_needs_force_and_undoing_one_does_not(store, add_model):
    narrow, wide = add_model("narrow"), add_model("wide", ["food", "sport", "news"])
    image = add_model("image", ["food", "sport", "news"], "image")
    promote(store, narrow, wide)
    for model, cause in ((narrow, "lacks classes .*'news'"), (image, "reads image data")):
        with conflict("incompatible_model", cause):
            promote(store, model)
    assert aliases.get(store, "live").model == wide
    aliases.put(store, "live", image, force=True)
    assert [aliases.roll_back(store, "live").model for _ in range(2)] == [wide, narrow]


def test_a_stale_caller_changes_nothing(store, add_model):
    a, b = map(add_model, "ab")
    with conflict("alias_moved", "does not exist"):
        aliases.put(store, "live", a, expected=b)
    aliases.put(store, "live", a, expected="none")
    aliases.put(store, "live", b, expected=a)
    for stale in (
        lambda: aliases.put(store, "live", a, expected="none"),
        lambda: aliases.put(store, "live", a, expected=a),
        lambda: aliases.roll_back(store, "live", expected=a),
        lambda: aliases.delete(store, "live", expected=a),
    ):
        with conflict("alias_moved", "names b now"):
            stale()
    assert len(history(store).items) == 2
    aliases.delete(store, "live", expected=b)
    assert aliases.page(store, 10, None).items == []


def test_simultaneous_moves_form_one_chain(store, add_model):
    model_ids = list(map(add_model, "abcdefgh"))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda model_id: promote(store, model_id), model_ids))
    moves = history(store).items
    assert sorted(move.model for move in moves) == model_ids
    assert [move.previous for move in moves] == [*(move.model for move in moves[1:]), None]
    assert aliases.get(store, "live").model == moves[0].model
