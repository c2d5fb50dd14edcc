"""From a policy's settings to its judge."""

from functools import lru_cache

from gate.errors import JudgeBusy, JudgeError
from gate.judges.lexical import LexicalJudge
from gate.judges.plugin import PluginJudge
from gate.judges.protocol import Judge
from gate.policy.judge_settings import JudgeSettings, Thresholds


@lru_cache(maxsize=32)
def load_judge(settings: JudgeSettings, thresholds: Thresholds) -> Judge:
    """Cheap: models and plug-ins load on first use, or in `warm_up`."""
    if settings.kind == "lexical":
        return LexicalJudge()
    if settings.kind == "reader":
        return _shared_reader()
    if settings.kind == "llm":
        from gate.judges.llm.judge import LlmJudge  # needs httpx

        return LlmJudge(settings, thresholds, _shared_reader() if settings.mode == "uncertain" else None)
    return PluginJudge(settings.kind, settings.timeout)


@lru_cache(maxsize=1)
def _shared_reader() -> Judge:
    from gate.judges.reader.judge import ReaderJudge  # needs ONNX Runtime

    return ReaderJudge()


def warm_up(judge: Judge) -> None:
    """Download, convert and load now, not in the first request. Raises `JudgeError` with advice."""
    if prepare := getattr(judge, "warm_up", None):
        try:
            prepare()
        except JudgeBusy:
            raise JudgeError("The models are still being downloaded or loaded.", "TIMEOUT") from None
