"""What MLflow loads for a GDLLM model. Stored models name this module, so it cannot move."""

from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from gdllm_core.errors import InputError
from gdllm_core.extractor import Extractor

COLUMNS = ["id", "text", "events", "relations", "threads"]


class _Model:
    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        texts = model_input["text"].explode()  # MLflow turns {"text": [...]} into one row that holds the list.
        try:
            timelines = self._extractor.predict(texts.tolist())
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error
        return pd.DataFrame([timeline.to_dict() for timeline in timelines], texts.index, COLUMNS)


def _load_pyfunc(folder: str) -> _Model:
    return _Model(Extractor.load(folder))
