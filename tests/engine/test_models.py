import base64
import gc
import io
import json
import tarfile
import threading
import weakref

import pytest

from rejoinder.serve.models import LocalModels
from tests.support.delivery import until
from tests.support.moto import aws, moto_server  # noqa: F401
from tests.support.server import ROOT, rejoinder, running, stand_in

ANNEX = """
language: en
pipeline: [{name: KeywordIntentClassifier}]
policies: [{name: RulePolicy}]
intents: [greet]
responses: {utter_greet: [{text: Annex.}]}
rules: [{rule: greet, steps: [{intent: greet}, {action: utter_greet}]}]
nlu: [{intent: greet, examples: "- hello\\n- hi\\n"}]
"""


@pytest.fixture(scope="module")
def annex(server):
    response = server.post("/model/train?save_to_default_model_directory=false", content=ANNEX)
    assert response.status_code == 200, response.text
    return response.content


def archive_of(path, *members):
    with tarfile.open(path, "w:gz") as archive:
        for info, content in members:
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


def manifest(**changes):
    fields = {"model_id": "m", "assistant_id": None, "language": "en", "trained_at": "", "trained_by": ""}
    return tarfile.TarInfo("rejoinder.json"), json.dumps(
        fields | {"fingerprints": {}, "format": 1} | changes
    ).encode()


def link(name, target):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = tarfile.SYMTYPE, target
    return info, b""


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([(tarfile.TarInfo("metadata.json"), b"{}")], "Train the same project again"),
        ([manifest(format=99)], "newer rejoinder"),
        ([manifest()], "damaged"),
        ([manifest(), (tarfile.TarInfo("../escaped"), b"x")], "leads out"),
        ([manifest(), link("domain.json", "/etc/hostname")], "holds a link"),
        ([manifest(), *((tarfile.TarInfo("same"), b"") for _ in range(10_001))], "more than"),
    ],
)
def test_a_bad_archive_is_refused_and_the_live_model_stays(server, members, message):
    archive_of(server.project / "bad.tar.gz", *members)
    response = server.put("/model", json={"model_file": "bad.tar.gz"})
    assert (response.status_code, message in response.json()["message"]) == (400, True), response.text
    assert server.say("kim", "hello") == ["Hello."]


def test_a_model_file_must_lie_inside_the_project(server, annex, tmp_path):
    (tmp_path / "outside.tar.gz").write_bytes(annex)
    (server.project / "link.tar.gz").symlink_to(tmp_path / "outside.tar.gz")
    for name in (
        str(tmp_path / "outside.tar.gz"),
        str(tmp_path),
        "link.tar.gz",
        "../" * 9 + str(tmp_path),
        "a\0",
    ):
        assert server.put("/model", json={"model_file": name}).status_code == 400


def test_a_trained_model_is_posted_to_the_callback_and_not_loaded(server):
    with stand_in(lambda request: (200, {}, b"")) as receiver:
        for body in (ANNEX, "intents: ["):
            parameters = {"callback_url": receiver.url, "save_to_default_model_directory": "false"}
            count = len(receiver.requests)
            assert server.post("/model/train", params=parameters, content=body).status_code == 204
            until(lambda count=count: len(receiver.requests) > count)
    trained, failed = receiver.requests
    assert "rejoinder.json" in tarfile.open(fileobj=io.BytesIO(trained.body)).getnames()  # noqa: SIM115
    assert json.loads(failed.body)["code"] == 400
    assert server.say("kim", "hello") == ["Hello."]


def test_cross_validation_over_http(server):
    data = ANNEX.replace("nlu: [", 'nlu: [{intent: bye, examples: "- bye\\n- bye now\\n"}, ')
    result = server.post("/model/test/intents?cross_validation_folds=2", content=data).json()
    assert result["intent_evaluation"]["accuracy"] == 0.25


def test_a_model_server_is_polled_with_its_etag(desk, annex):
    served = {"ETag": "one", "body": (desk / "models/desk.tar.gz").read_bytes()}

    def answer(request):
        is_known = request.headers["If-None-Match"] == served["ETag"]
        return (
            (304, {}, b"")
            if is_known
            else (200, {"ETag": served["ETag"], "filename": "../m"}, served["body"])
        )

    with stand_in(answer) as source:
        (desk / "endpoints.yml").write_text(f"models: {{url: '{source.url}', wait_time_between_pulls: 1}}")
        with running(desk) as server:
            assert server.say("kim", "hello") == ["Hello."]
            until(lambda: len(source.requests) > 1)
            assert source.requests[1].headers["If-None-Match"] == "one"
            served.update(body=annex, ETag="two")
            until(lambda: server.say("kim", "hello") == ["Annex."])


def test_a_swap_under_load_fails_no_request(desk, annex):
    (desk / "annex.tar.gz").write_bytes(annex)
    replies, done = [], threading.Event()
    with running(desk, "--enable-api") as server:

        def talk():
            while not done.is_set():
                replies.append(
                    server.post(
                        "/webhooks/rest/webhook", json={"sender": "kim", "message": "hello"}
                    ).status_code
                )

        (talker := threading.Thread(target=talk)).start()
        for name in ["annex.tar.gz", "models"] * 3 + ["annex.tar.gz"]:
            assert server.put("/model", json={"model_file": name}).status_code == 204
        done.set()
        talker.join()
        assert set(replies) == {200}
        assert server.say("kim", "hello") == ["Annex."]


def test_s3_keys_may_have_prefixes_and_a_missing_one_is_named(desk, annex, aws):  # noqa: F811
    aws.client("s3").create_bucket(Bucket="team-models")
    aws.client("s3").put_object(Bucket="team-models", Key="team-a/prod/model.tar.gz", Body=annex)
    flags = ["--remote-storage", "aws", "--enable-api", "-m", "team-a/prod/model.tar.gz"]
    with running(desk, *flags, env={"BUCKET_NAME": "team-models"}) as server:
        assert server.say("kim", "hello") == ["Annex."]
        refusal = server.put(
            "/model", json={"remote_storage": "aws", "model_file": "team-a/none.tar.gz"}
        ).json()
    assert "'team-a/none.tar.gz' could not be fetched from the bucket 'team-models'" in refusal["message"]


@pytest.mark.parametrize(
    ("storage", "path"),
    [("gcs", "/download/storage/v1/b/models/o/prod%2Fm.tar.gz"), ("azure", "/team/models/prod/m.tar.gz")],
)
def test_other_clouds_through_their_own_sdks(desk, annex, storage, path):
    def answer(request):
        headers = {"Content-Range": f"bytes 0-{len(annex) - 1}/{len(annex)}", "x-ms-blob-type": "BlockBlob"}
        return (
            (200 + 6 * (storage == "azure"), headers, annex)
            if request.path.split("?")[0] == path
            else (404, {}, b"")
        )

    with stand_in(answer) as cloud:
        env = {"BUCKET_NAME": "models", "STORAGE_EMULATOR_HOST": cloud.url, "NO_GCE_CHECK": "true"}
        env |= {
            "AZURE_CONTAINER": "models",
            "AZURE_ACCOUNT_NAME": "team",
            "AZURE_ACCOUNT_URL": f"{cloud.url}/team",
        }
        with running(
            desk, "--enable-api", env=env | {"AZURE_ACCOUNT_KEY": base64.b64encode(b"key").decode()}
        ) as server:
            assert (
                server.put("/model", json={"remote_storage": storage, "model_file": "prod/none"}).status_code
                == 400
            )
            assert (
                server.put("/model", json={"remote_storage": storage, "model_file": "prod/m"}).status_code
                == 204
            )
            assert server.say("kim", "hello") == ["Annex."]


def test_only_the_changed_part_is_trained_again(desk):
    assert "Nothing has changed" in rejoinder(desk, "train").stderr
    assert rejoinder(desk, "train", "--dry-run").returncode == 0
    domain = desk / "domain.yml"
    domain.write_text(domain.read_text().replace("Hello.", "Hi."))
    assert rejoinder(desk, "train", "--dry-run", check=False).returncode == 1
    notes = rejoinder(desk, "train").stderr
    assert "NLU data is unchanged" in notes
    assert "dialogue data is unchanged" in notes
    assert "Hi." in rejoinder(desk, "shell", input="hello\n").stdout


def test_a_swapped_out_model_is_freed_without_waiting_for_the_collector():
    archive = ROOT / "tests/engine/released/1/model.tar.gz"
    models = LocalModels([])
    gc.disable()
    try:
        models.activate(archive)
        old = models.live()
        # Stands for the cycles inside the libraries that a model holds.
        vars(old)["cycle"] = old
        old = weakref.ref(old)
        models.activate(archive)
        until(lambda: old() is None)
    finally:
        gc.enable()
