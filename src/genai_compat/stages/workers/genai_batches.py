"""Steps a batching pipeline while requests join and leave. `pipelines.batches.Job` is one."""

from typing import TYPE_CHECKING, Any, TypedDict

from genai_compat.stages.rows import RowData
from genai_compat.stages.workers.genai_adapter import Options, configured

if TYPE_CHECKING:
    import openvino


class BatchData(TypedDict):
    rows: dict[str, list[RowData]]
    statuses: dict[str, str]
    cache_usage: list[float]


def run_jobs(pipe: Any, jobs: list[Options]) -> BatchData:
    handles: dict[str, Any] = {}
    usage: list[float] = []
    while len(usage) <= max(job["joins"] for job in jobs) or pipe.has_non_finished_requests():
        for number, job in enumerate(jobs):
            if job["joins"] == len(usage):
                handles[job["label"]] = add_job(pipe, number, job)
            elif job["leaves_by"] and job["joins"] + job["stays"] == len(usage):
                _leave(handles, job["label"], job["leaves_by"])
        if pipe.has_non_finished_requests():
            pipe.step()
        usage.append(pipe.get_metrics().cache_usage)
    statuses = {label: handle.get_status().name for label, handle in handles.items()}
    finished = (label for label in handles if statuses[label] == "FINISHED")
    rows = {label: read_rows(pipe, handles[label]) for label in finished}
    return {"rows": rows, "statuses": statuses, "cache_usage": usage}


def add_job(pipe: Any, number: int, job: Options) -> Any:
    config = configured(pipe.get_config(), job["options"])
    if job["images"] is not None:
        images = [openvino.Tensor(image[None]) for image in job["images"]]
        return pipe.add_request(number, job["prompt"], images, config)
    # The two overloads take turns.
    prompt = pipe.get_tokenizer().encode(job["prompt"]).input_ids if number % 2 else job["prompt"]
    return pipe.add_request(number, prompt, config)


def read_rows(pipe: Any, handle: Any) -> list[RowData]:
    decode = pipe.get_tokenizer().decode
    return [
        {"tokens": each.generated_ids, "text": decode(each.generated_ids), "score": each.score}
        for each in handle.read_all()
    ]


def _leave(handles: dict[str, Any], label: str, how: str) -> None:
    if how == "drop":
        del handles[label]
    else:
        getattr(handles[label], how)()
