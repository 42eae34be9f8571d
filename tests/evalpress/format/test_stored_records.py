import pytest

from evalpress.format import models, stored_records

TYPES = {name.removeprefix("Stored"): kind for name, kind in vars(stored_records).items() if name.startswith("Stored")}


@pytest.mark.parametrize("name", TYPES)
def test_a_stored_record_has_the_keys_of_its_model(name):
    kinds = (
        models.EVENT_MODELS.values()
        if name == "Event"
        else [models.ResultRecord if name == "Result" else getattr(models, name)]
    )
    keys = {info.alias or field for kind in kinds for field, info in kind.model_fields.items()}
    assert set(TYPES[name].__annotations__) | {"evalpress"} == keys | {"evalpress"}
