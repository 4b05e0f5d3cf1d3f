"""Errors show at their field in the page's words, and nothing that was typed is lost."""

import pytest
from playwright.sync_api import expect

from tests.harness import samples


@pytest.fixture
def datasets(text_job):
    return text_job["request"]["source"], text_job["request"]["target"]


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"backbone": "no spaces"}, "backbone"),
        ({"trainable_blocks": 5000}, "trainable_blocks"),
        ({"source": []}, "source"),
        ({"method": "safn", "params": {"learning_rate": 0}}, "params.learning_rate"),
        ({"params": {"image_size": 64}}, "params.image_size"),
        ({"backbone": samples.IMAGE_JOB["backbone"]}, "backbone"),
        ({"method": "cdtrans"}, "method"),
        ({"recipe": "paper"}, "recipe"),
        ({"target": "dataset_gone"}, None),
    ],
)
def test_a_problem_names_its_field(composed, datasets, changes, field):
    source, target = datasets
    problem = composed.api.post("/jobs", json={"source": source, "target": target} | changes).json()
    assert problem["field"] == field, problem
    assert "^[" not in problem["detail"] and "constrained-" not in problem["detail"]


def test_a_problem_names_a_query_parameter_and_a_form_field(composed):
    api = composed.api
    assert api.get("/jobs?limit=0").json()["field"] == "limit"
    refusal = api.post("/datasets", files={"file": samples.SOURCE_TEXT}, data={"id_column": "no"})
    assert refusal.json()["field"] == "id_column"


def test_a_refused_option_is_marked_and_focused(visitor, datasets):
    visitor.expected_refusals = {422}
    visitor.open_form(*datasets)
    visitor.open_options()
    visitor.field("Method").select_option("safn")
    for label, wrong, complaint in [
        ("Backbone", "not a name!", "Give a Hugging Face id"),
        ("Backbone", samples.IMAGE_JOB["backbone"], "reads image data"),
        ("Blocks to train", "5000", "from 0 to 1,000"),
        ("Epochs", "0", "This must be at least 1."),
        ("Learning rate", "0", "This must be greater than 0."),
    ]:
        visitor.field(label).fill(wrong)
        visitor.open_options()  # which folds them away
        visitor.button("Start adapting").click()
        visitor.sees_fault(label, complaint)
        expect(visitor.page.get_by_role("alert")).not_to_contain_text("GET /")
        visitor.field(label).fill("")
        expect(visitor.page.get_by_role("alert")).to_have_count(0)


def test_options_outlast_another_method_going_back_and_a_failed_job(visitor, composed, datasets):
    page = visitor.page
    visitor.open_form(*datasets)
    visitor.open_options()
    visitor.field("Backbone").fill(f"https://huggingface.co/{samples.MINILM}/tree/main?x=1")
    visitor.field("Method").select_option("safn")
    visitor.field("Epochs").fill("7")
    visitor.field("Job name").fill("first try")
    visitor.field("Method").select_option("auto")
    visitor.field("Method").select_option("dann")
    visitor.follow("Jobs")
    page.get_by_role("heading", name="Jobs", exact=True).wait_for()
    page.go_back()
    expect(visitor.field("Method")).to_have_value("dann")
    expect(visitor.field("Epochs")).to_have_value("7")
    expect(visitor.field("Backbone")).to_have_value(samples.MINILM)

    visitor.button("Start adapting").click()
    page.wait_for_url("**/#/jobs/*")
    job = composed.api.post(f"/jobs/{visitor.current_id}/cancel").json()
    assert (job["request"]["backbone"], job["request"]["params"]["epochs"]) == (samples.MINILM, 7)
    visitor.follow("New job")
    expect(visitor.field("Job name")).to_have_value("")

    messages = [
        "It diverged. Lower params.learning_rate.",
        "Post a job with a source.",
        "Label the items of GET /jobs/job_1/sample?purpose=teach first.",
    ]
    visitor.expected_refusals = {404}
    gone = {"refines": "job_gone", "model": "model_gone", "name": "texts.csv → texts.csv"}
    error = {"code": "diverged", "message": " ".join(messages)}
    failure = {"status": "failed", "error": error, "request": job["request"] | gone}
    visitor.pretend(f"jobs/{job['id']}", job | failure)
    page.evaluate("sessionStorage.clear()")  # as in another tab
    visitor.open(f"jobs/{job['id']}")
    visitor.sees("“Learning rate”. Set up a new job with a source. Label some of its items first.")
    visitor.button("Set up a new job").click()
    expect(visitor.field("Epochs")).to_have_value("7")
    expect(visitor.field("Job name")).to_have_value("")
    expect(visitor.button("Start adapting")).to_be_enabled()

    visitor.button("Reset the options").click()
    expect(visitor.field("Method")).to_have_value("auto")


def test_an_import_is_refused_in_plain_words_and_takes_over_no_page(visitor, text_job):
    def import_zip():
        with visitor.page.expect_file_chooser() as chooser:
            visitor.button("Import a model").click()
        name, content = samples.zipped({"model.onnx": b"weights"})
        chooser.value.set_files({"name": name, "mimeType": "", "buffer": content})

    visitor.expected_refusals = {422}
    visitor.open("models")
    import_zip()
    expect(visitor.page.get_by_role("alert")).to_contain_text("not the ONNX one")

    held = []
    visitor.page.route(f"{visitor.url}/models", lambda route: held.append(route))
    with visitor.page.expect_request(f"{visitor.url}/models"):
        import_zip()
    visitor.follow("Datasets")
    visitor.sees("Everything uploaded so far")
    held[0].fulfill(status=201, json={"id": text_job["model_id"], "name": "imported"})
    visitor.sees("imported is uploaded")
    assert visitor.page.url.endswith("#/datasets")


def test_a_dataset_just_uploaded_can_be_the_second_source(visitor):
    visitor.open()
    visitor.open_options()
    visitor.choose_file("Source", ("more examples.csv", samples.SOURCE_TEXT[1]))
    expect(visitor.field("Second source")).to_contain_text("more examples.csv")
