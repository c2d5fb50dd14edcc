import pytest

from gate.evaluation.promotion import Sample, failure_signatures, may_promote, measure_run, run_status


def answer(**fields):
    return Sample(**{"latency_ms": 100, "answered": True, "support_ratio": 1, "completeness": 0.9} | fields)


def statuses(candidate, active=None, minimum=50, answers=True):
    active = [answer()] * 100 if active is None else active
    measures = measure_run(candidate, active, minimum=minimum, answers=answers, active_answers=True)
    return {measure.name: measure.status for measure in measures} | {"run": run_status(measures)}


def among_100(count, **fields):
    return [answer(**fields)] * count + [answer()] * (100 - count)


@pytest.mark.parametrize(
    ("name", "at_the_limit", "past_it"),
    [
        ("infra_fail_rate", among_100(1, judge_failure="TIMEOUT"), among_100(2, answer_failure="TIMEOUT")),
        (
            "parse_fail_rate",
            among_100(2, answer_failure="SCHEMA_ERROR"),
            among_100(3, answer_failure="VALIDATION_FAIL"),
        ),
        ("p95_latency", among_100(100, latency_ms=115), among_100(6, latency_ms=116)),
        ("completeness", among_100(100, completeness=0.89), among_100(100, completeness=0.889)),
        ("support", among_100(100, support_ratio=0.7), among_100(100, support_ratio=0.69)),
        (
            "low_utilization",
            among_100(5, answer_failure="LOW_EVIDENCE_UTILIZATION"),
            among_100(6, answer_failure="LOW_EVIDENCE_UTILIZATION"),
        ),
    ],
)
def test_each_threshold_is_green_at_its_limit_and_red_past_it(name, at_the_limit, past_it):
    assert statuses(at_the_limit)[name] == "green"
    assert statuses(past_it)[name] == statuses(past_it)["run"] == "red"


def test_each_rate_has_its_own_denominator():
    failures = ["TRANSPORT_ERROR"] * 50 + ["SCHEMA_ERROR"] * 10 + ["LOW_EVIDENCE_UTILIZATION"] * 4 + [""] * 36
    samples = [answer(answer_failure=failure) for failure in failures]
    measures = measure_run(samples, samples, minimum=1, answers=True, active_answers=False)
    assert [(m.count, m.value) for m in measures] == [
        (100, 0.5), (50, 0.28), (100, 100), (0, None), (36, 1), (40, 0.1),
    ]  # fmt: skip
    assert [found["count"] for found in failure_signatures(samples)] == [50, 10, 4]


def test_too_few_samples_are_never_green():
    assert set(statuses([answer()] * 49).values()) == {"not_enough_data"}
    assert statuses([answer()] * 100, active=[])["run"] == "not_enough_data"
    assert statuses([Sample(100)] * 100)["run"] == "not_enough_data"


def test_the_answer_measures_apply_only_when_answers_are_on():
    found = statuses([Sample(100)] * 100, answers=False)
    assert (found["support"], found["run"]) == ("not_applicable", "green")


def test_promotion_needs_the_last_two_runs_green():
    assert may_promote(["red", "green", "green"])
    for runs in ([], ["green"], ["green", "not_enough_data", "green"], ["green", "green", "red"]):
        assert not may_promote(runs)
