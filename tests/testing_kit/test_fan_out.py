"""A test as a user would write it."""

from asyncjobs import PREVIOUS, batch, chain, job
from asyncjobs.testing import fake

ran = []


@job
async def encode(video: str, width: int) -> str:
    ran.append("encode")
    return f"{width}/{video}"


@job
async def transcribe(video: str) -> str:
    ran.append("transcribe")
    return f"{video}.srt"


@job
async def publish(path: str) -> None:
    ran.append("publish")


@job
async def process_upload(video: str):
    return batch(
        [
            chain(encode(video, 1080), publish(PREVIOUS)),
            chain(transcribe(video), publish(PREVIOUS)),
        ]
    )


async def test_an_upload_is_encoded_and_transcribed_side_by_side(asyncjobs_runtime):
    with fake(asyncjobs_runtime, only=[encode, transcribe]) as bus:
        await asyncjobs_runtime.run(process_upload("cat.mp4"))

    bus.assert_batched(lambda plan: [each.kind for each in plan.members] == ["chain", "chain"])
    bus.assert_chained(encode("cat.mp4", 1080), publish)
    bus.assert_chained(transcribe("cat.mp4"), publish)
    assert len(bus.dispatched) == 1 and ran == []
