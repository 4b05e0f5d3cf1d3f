from tests.harness.jobs import MINILM, run_job, store_rows, topical

FRENCH = [
    f"{who} {what} avec toute la famille, comme chaque {day} depuis des années."
    for who in ("Ma voisine", "Notre boulanger", "Le vieux facteur")
    for what in ("prépare une soupe aux légumes", "regarde le match de football")
    for day in ("lundi", "mardi", "mercredi", "jeudi", "samedi", "dimanche")
]


def test_an_english_model_learns_nothing_from_another_language(tmp_path, monkeypatch):
    monkeypatch.setattr("adaptd_worker.features.language.DEFAULT_ENGLISH", MINILM)
    source = store_rows(tmp_path / "source", topical(0, (30, 30)))
    first = store_rows(tmp_path / "first", topical(1, (20, 20)))
    parent = run_job(tmp_path / "parent", source, first, backbone=MINILM).as_parent()

    french = store_rows(tmp_path / "french", [(text, "") for text in FRENCH])
    report = run_job(tmp_path / "refresh", None, french, parent=parent).report
    assert "reads only English" in report.reason and report.needs_labels
    assert [each.method for each in report.candidates] == ["source_only"]
