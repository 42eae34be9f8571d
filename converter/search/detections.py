"""What our detectors have said of files, so that a later search need not open those that are unchanged."""

import time
from collections.abc import Callable, Mapping

from converter.inputs.source import ReadState, Source
from converter.search.registry import Format
from evalpress.store.run_index import stamp_of

Answers = dict[str, bool]
"""By format."""


class Detections:
    def __init__(self, before: Mapping[object, Answers]) -> None:
        self._before = before
        self.now: dict[object, Answers] = {}

    def asker(self, source: Source, reading: ReadState) -> Callable[[Format], bool]:
        """Whether a format detects the source. An answer is kept only if it came from that file alone."""
        answers: Answers = {}
        if source.is_file and (stamp := stamp_of(source.path.parent, [source.path.name])).is_settled(time.time_ns()):
            key = str(source.path), stamp.digest, source.named, reading.encoding
            answers = self.now.setdefault(key, self._before.get(key, {}))

        def detects(format: Format) -> bool:
            if format.is_built_in and format.name in answers:
                return answers[format.name]
            reached, is_detected = reading.sources_reached, bool(format.detect(source))
            if format.is_built_in and reading.sources_reached == reached:
                answers[format.name] = is_detected
            return is_detected

        return detects
