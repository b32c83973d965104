import json
import re
import socket

from opg.charting.model_folder import read_description
from opg.data.dataset import read_dataset
from tests.support import SAMPLES, finish, start_python


def test_a_step_on_four_replicas_is_the_step_on_one(tmp_path):
    done = finish(start_python("-m", "tests.training.replica_probe", tmp_path))
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["replicas"] == 4
    assert re.search(r"on 4 logical CPUs in b?float\d+; TensorFlow finds no GPU", done.stderr)
    assert max(report["relative_errors"]) < 1e-3
    # Each replica got another of the four studies, which their numbers of teeth tell apart.
    assert report["object_counts"] == sorted(len(s.objects) for s in read_dataset(SAMPLES)[0][:4])


def free_address():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{listener.getsockname()[1]}"


def test_two_workers_on_loopback_train_one_model(tmp_path):
    cluster = {"worker": [free_address(), free_address()]}
    command = "-m", "opg", "train", "--experiment=smoke", "--max_steps=2", "--data_dir", SAMPLES
    workers = [
        start_python(
            *command,
            *("--model_dir", tmp_path),
            env={
                "TF_CONFIG": json.dumps(
                    {"cluster": cluster, "task": {"type": "worker", "index": n}}
                )
            },
        )
        for n in range(2)
    ]
    results = [finish(worker) for worker in workers]
    assert [done.returncode for done in results] == [0, 0], [done.stderr for done in results]
    assert read_description(tmp_path).steps == {
        "segmentation": 2,
        "localization": 2,
        "weak_supervision": 2,
    }
