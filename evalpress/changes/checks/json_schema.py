"""The format as JSON Schema, made from the models that the writer and `check` use."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from evalpress.changes.checks.record_check import ALWAYS_STORED, ARTIFACT_MODELS, SourceBlob
from evalpress.format import layout
from evalpress.format.models import EVENT_MODELS, Record, ResultRecord, SnapshotRecord

_BLOB_FILE = "source-blob.json"
_TIME = {"type": "string", "format": "date-time"}


class _StoredForm(GenerateJsonSchema):
    """Files leave an optional field out, where the models hold None."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def union_schema(self, schema: core_schema.UnionSchema) -> JsonSchemaValue:
        union = super().union_schema(schema)
        return dict(next((it for it in (_TIME, {"type": "number"}) if it in union.get("anyOf", ())), union))

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def format_schema() -> dict[str, Any]:
    artifacts = {layout.ARTIFACT_FILES[kind]: shape for kind, shape in ARTIFACT_MODELS.items()}
    shapes: dict[str, tuple[type[Record], bool]] = {
        layout.SNAPSHOT_FILE: (SnapshotRecord, False),
        layout.RESULT_FILE: (ResultRecord, False),
        **artifacts,
        _BLOB_FILE: (SourceBlob, False),
    }
    files = {name: {"type": "array", "items": _ref(it)} if many else _ref(it) for name, (it, many) in shapes.items()}
    # Every field of o11y.json is optional, so at the top it would let any object through.
    any_file = [
        {"$ref": f"#/$defs/{name}"} | ({"required": ["totalTurns"]} if name == "o11y.json" else {}) for name in files
    ]
    return {
        "$schema": _StoredForm.schema_dialect,
        "title": f"{layout.FORMAT}, schemaVersion {layout.SCHEMA_VERSION}",
        "description": "Any file of a results root. For one kind, refer to #/$defs/ and the file's name; "
        f"{layout.SOURCES_FOLDER}/<sha256>.json is {_BLOB_FILE}.",
        "anyOf": any_file,
        "$defs": files | _records([model for model, _ in shapes.values()]),
    }


def _records(models: list[type[Record]]) -> dict[str, Any]:
    every = [*models, *EVENT_MODELS.values()]
    _, schema = models_json_schema([(model, "validation") for model in every], schema_generator=_StoredForm)
    records: dict[str, Any] = schema["$defs"]
    for model, names in ALWAYS_STORED.items():
        records[model.__name__].setdefault("required", []).extend(names)
    records["Event"]["allOf"] = [
        {"if": {"properties": {"type": {"const": kind}}, "required": ["type"]}, "then": _ref(model)}
        for kind, model in EVENT_MODELS.items()
    ]
    records["ResultRecord"]["properties"]["locator"]["pattern"] = "^@1[0-9a-z]{7}$"
    records["SourceEntry"]["properties"]["sha256"]["pattern"] = "^[0-9a-f]{64}$"
    return records


def _ref(model: type[Record]) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{model.__name__}"}
