"""scikit-learn's estimator checks. They feed numeric matrices, so an adapter spells each row as words."""

from pathlib import Path

from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import validate_data

from reelsense import Classifier

RECIPE = str(Path(__file__).with_name("linear.toml"))
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "repeating a row changes the batches of a stochastic optimizer"
}


class MatrixClassifier(Classifier):
    def spell_rows(self, X, reset=False):
        """One word for each feature at each of three resolutions."""
        if isinstance(X, list) and isinstance(X[0], str):
            return X
        return [
            " ".join(
                f"f{column}s{scale}v{round(x * scale) + 1000}" for column, x in enumerate(row) for scale in (1, 2, 4)
            )
            for row in validate_data(self, X, reset=reset).tolist()
        ]

    def fit(self, X, y, sample_weight=None):
        return super().fit(self.spell_rows(X, reset=True), y, sample_weight)

    def predict_proba(self, X):
        return super().predict_proba(self.spell_rows(X))

    def predict(self, X):
        return super().predict(self.spell_rows(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags = type(tags.input_tags)()
        return tags


@parametrize_with_checks(
    [MatrixClassifier(recipe=RECIPE, n_jobs=1)], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_estimator_check(estimator, check):
    check(estimator)
