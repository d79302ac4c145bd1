"""What people use when they have few labels: a frozen sentence encoder or TF-IDF, with logistic regression."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ..measure import CORE_COUNT

MINILM_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MAX_TOKEN_COUNT = 256
BATCH_SIZE = 32


@cache
def load_minilm() -> tuple[Any, Any]:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Padding, Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM_REPOSITORY, "tokenizer.json"))
    tokenizer.truncation = Truncation(MAX_TOKEN_COUNT)
    tokenizer.padding = Padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORE_COUNT
    session = onnxruntime.InferenceSession(hf_hub_download(MINILM_REPOSITORY, "onnx/model.onnx"), options)
    return tokenizer.compile(), session


def embed_texts(texts: Sequence[str]) -> Any:
    """MiniLM's normalized mean token vectors. Batches are of similar lengths, as in sentence-transformers."""
    import numpy

    tokenizer, session = load_minilm()
    order = numpy.argsort([len(text) for text in texts])
    batches = []
    for start in range(0, len(texts), BATCH_SIZE):
        encodings = tokenizer.encode_batch([texts[index] for index in order[start : start + BATCH_SIZE]])
        ids = numpy.array([encoding.ids for encoding in encodings])
        mask = numpy.array([encoding.attention_mask for encoding in encodings])
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        batches.append((states * mask[..., None]).sum(1))
    embeddings = numpy.vstack(batches)[numpy.argsort(order)]
    return embeddings / numpy.linalg.norm(embeddings, axis=1, keepdims=True)


def fit_and_predict(features: Any, labels: Sequence[str], test_features: Any) -> list[str]:
    from sklearn.linear_model import LogisticRegression

    classifier = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    return list(classifier.fit(features, labels).predict(test_features))


@cache
def embed_test_texts(texts: tuple[str, ...]) -> Any:
    return embed_texts(texts)


def predict_with_minilm(texts: Sequence[str], labels: Sequence[str], test_texts: Sequence[str]) -> list[str]:
    return fit_and_predict(embed_texts(texts), labels, embed_test_texts(tuple(test_texts)))


def predict_with_tfidf(texts: Sequence[str], labels: Sequence[str], test_texts: Sequence[str]) -> list[str]:
    """Over word 1- and 2-grams, in which each Han character is a word, and character 2- to 5-grams."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    vectorizer = make_union(
        TfidfVectorizer(token_pattern=r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    return fit_and_predict(vectorizer.fit_transform(texts), labels, vectorizer.transform(test_texts))
