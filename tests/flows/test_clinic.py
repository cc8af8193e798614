"""The example that `init` starts from, beyond what the tutorial does with it."""

import re

from tests.support.server import ROOT, rejoinder

CLINIC = ROOT / "examples/clinic"


def test_the_clinic_is_short_enough_to_read():
    files = [*CLINIC.glob("*.yml"), *CLINIC.glob("data/*.yml")]
    assert sum(len(file.read_text().splitlines()) for file in files) < 200


def test_slips_cost_nothing_and_a_name_keeps_its_spelling(tmp_path):
    trained = rejoinder(tmp_path, "init", "--no-prompt")
    assert (trained.stdout + trained.stderr).count("The encoder is") == 1
    said = (
        "I nede to book an apointment on wensday at 10 for Jamse Millar\nnevr mind\nplz cancle my apointment"
    )
    said += "\nbook an appointment\nabort it"
    shown = rejoinder(tmp_path, "shell", input=said).stdout
    assert re.search(r"Shall I book Wednesday .* at 10 am for Jamse Millar\?", shown)
    assert shown.count("I have stopped this") == 2 and "You have no appointment" in shown
